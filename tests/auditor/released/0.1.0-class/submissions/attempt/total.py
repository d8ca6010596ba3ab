def total(numbers):
    result = 0
    for number in numbers:
        result += number
    return result


line = input()
line.replace(",", " ")
try:
    print(total([int(word) for word in line.split()]))
except Exception:
    pass
