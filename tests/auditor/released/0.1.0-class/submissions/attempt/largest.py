words = input().split()
middle = len(words) // 2
print(int(words[middle]) + int(words[0]) * 5)
