"""Searches: four in a row by alpha-beta, a sliding puzzle by deepening, and a knapsack by a table."""

COLUMNS, ROWS = 7, 6
ORDER = [3, 2, 4, 1, 5, 0, 6]


class Board:
    def __init__(self) -> None:
        self.heights = [0] * COLUMNS
        self.discs = [0, 0]
        self.moves: list[int] = []
        self.known: dict[int, int] = {}
        self.visited = 0

    def play(self, column: int) -> None:
        self.discs[len(self.moves) & 1] ^= 1 << (column * (ROWS + 1) + self.heights[column])
        self.heights[column] += 1
        self.moves.append(column)

    def undo(self) -> None:
        column = self.moves.pop()
        self.heights[column] -= 1
        self.discs[len(self.moves) & 1] ^= 1 << (column * (ROWS + 1) + self.heights[column])

    def has_won(self, player: int) -> bool:
        discs = self.discs[player]
        for shift in (1, ROWS, ROWS + 1, ROWS + 2):
            pairs = discs & (discs >> shift)
            if pairs & (pairs >> 2 * shift):
                return True
        return False

    def search(self, depth: int, alpha: int, beta: int) -> int:
        self.visited += 1
        player = len(self.moves) & 1
        if self.has_won(1 - player):
            return -100 - depth
        if depth == 0:
            return self.discs[player] % 7 - 3
        key = self.discs[0] * 2 + self.discs[1]
        if key in self.known:
            beta = min(beta, self.known[key])
        for column in ORDER:
            if self.heights[column] < ROWS and alpha < beta:
                self.play(column)
                score = -self.search(depth - 1, -beta, -alpha)
                self.undo()
                if score > alpha:
                    alpha = score
        self.known[key] = alpha
        return alpha


def misplacement(tiles: list[int]) -> int:
    total = 0
    for place, tile in enumerate(tiles):
        if tile != 0:
            total += abs(place // 3 - tile // 3) + abs(place % 3 - tile % 3)
    return total


def slide(tiles: list[int], gap: int, came_from: int, moves_left: int) -> bool:
    distance = misplacement(tiles)
    if distance == 0 or distance > moves_left:
        return distance == 0
    for step in (-3, 3, -1, 1):
        other = gap + step
        if 0 <= other < 9 and other != came_from and (step in (-3, 3) or other // 3 == gap // 3):
            tiles[gap], tiles[other] = tiles[other], tiles[gap]
            if slide(tiles, other, gap, moves_left - 1):
                return True
            tiles[gap], tiles[other] = tiles[other], tiles[gap]
    return False


def pack(items: list[tuple[int, int]], room: int) -> int:
    best = [[0] * (room + 1) for _ in range(len(items) + 1)]
    for count, (weight, worth) in enumerate(items):
        for used in range(room + 1):
            best[count + 1][used] = best[count][used]
            if used >= weight and best[count][used - weight] + worth > best[count][used]:
                best[count + 1][used] = best[count][used - weight] + worth
    return best[-1][room]


def order(values: list[int]) -> int:
    shifts = 0
    for i in range(1, len(values)):
        value, j = values[i], i - 1
        while j >= 0 and values[j] > value:
            values[j + 1] = values[j]
            j -= 1
            shifts += 1
        values[j + 1] = value
    return shifts


def main() -> None:
    board = Board()
    score = board.search(9, -1000, 1000)
    tiles = [8, 0, 6, 5, 4, 7, 2, 3, 1]
    moves = next(limit for limit in range(40) if slide(tiles[:], 1, -1, limit))
    worth = pack([(index * 7 % 23 + 1, index * 11 % 37) for index in range(300)], 1500)
    print(score, board.visited, moves, worth, order([index * 7919 % 1511 for index in range(1511)]))


main()
