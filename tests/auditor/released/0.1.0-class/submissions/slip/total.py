def total(numbers):
    result = 0
    for number in numbers:
        result += abs(number)
    return result


print(total([int(word) for word in input().split()]))
