import numpy as np

from engine.mosaic import NOTHING, in_mosaic


def test_each_wanted_cell_gets_its_own_answer_from_fewer_pixels():
    dice, shown = np.random.default_rng(0), []

    def corners(batch):
        shown.append(batch.size)
        return batch[:, ::4, ::4].transpose(0, 3, 1, 2).astype(np.float32)

    for _ in range(30):
        picture = dice.integers(256, size=(*dice.integers(700, 900, 2), 3), dtype=np.uint8)
        wanted = np.zeros([-(-side // 12) for side in picture.shape[:2]], np.uint8)
        for y, x, rows, columns in dice.integers([0, 0, 1, 1], [*wanted.shape, 6, 14], (8, 4)):
            wanted[y : y + rows, x : x + columns] = 1
        whole = corners(picture[None])[0]
        cells = np.kron(wanted, np.ones((3, 3)))[: whole.shape[1], : whole.shape[2]] > 0
        maps = in_mosaic(corners, picture, 4, wanted, 12)
        assert (maps == whole)[:, cells].all() and ((maps == whole) | (maps == NOTHING)).all()
        assert shown[-1] < picture.size / 2
