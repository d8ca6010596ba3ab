def total(numbers, seen=[]):
    seen.append(len(numbers))
    result = 0
    for number in numbers:
        result += number
    return result + len(seen) - 1


line = input()
line.strip()
print(total([int(word) for word in line.split()]))
