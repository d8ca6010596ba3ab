"""The staff's own submission: python kmeans.py POINTS K LABELS"""

import sys


def distance(first, second):
    return (first[0] - second[0]) ** 2 + (first[1] - second[1]) ** 2


def nearest(point, centres):
    return min(range(len(centres)), key=lambda index: distance(point, centres[index]))


def cluster(points, k):
    centres, labels = points[:k], None
    for _ in range(1000):
        assigned = [nearest(point, centres) for point in points]
        if assigned == labels:
            break
        labels = assigned
        for index in range(k):
            members = [points[row] for row, label in enumerate(labels) if label == index]
            if members:
                centres[index] = [sum(point[axis] for point in members) / len(members) for axis in (0, 1)]
    return labels


def main():
    with open(sys.argv[1]) as source:
        points = [[float(cell) for cell in line.split()] for line in source if line.strip()]
    labels = cluster(points, int(sys.argv[2]))
    with open(sys.argv[3], "w") as out:
        for label in labels:
            print(label, file=out)


if __name__ == "__main__":
    main()
