import json
import multiprocessing
import os
import signal

import msgspec
import numpy as np
import pytest
from PIL import Image

from segcert import InputError, score
from segcert.optimized.forking import can_fork, in_processes

pytestmark = pytest.mark.skipif(not can_fork(), reason="processes are forked on Linux only")


@pytest.fixture
def many_images(tmp_path):
    rng, segments = np.random.default_rng(0), [{"id": 1, "category_id": 1}]
    entries = [{"image_id": n, "file_name": f"{n}.png", "segments_info": segments} for n in range(120)]
    for side in ("gt", "pred"):
        (tmp_path / side).mkdir()
        document = {"annotations": entries, "categories": [{"id": 1, "isthing": 1}]}
        (tmp_path / f"{side}.json").write_text(json.dumps(document))
        for entry in entries:
            pixels = np.uint8(rng.random((6, 7, 1)) < 0.7) * np.uint8([1, 0, 0])
            Image.fromarray(pixels).save(tmp_path / side / entry["file_name"])
    return tmp_path / "gt.json", tmp_path / "pred.json"


def test_processes_give_the_bits_of_one_thread(many_images):
    alone, spread = (score("panoptic", *many_images, workers=count) for count in (1, 3))
    assert msgspec.structs.replace(spread, run=alone.run) == alone
    assert not multiprocessing.active_children()


def test_the_first_bad_file_is_reported_from_a_process(many_images, tmp_path):
    for number in (70, 110):
        png = tmp_path / "pred" / f"{number}.png"
        png.write_bytes(png.read_bytes()[:40])
    with pytest.raises(InputError, match=r"pred/70\.png is cut off"):
        score("panoptic", *many_images, workers=3)


def test_jobs_after_the_first_run_elsewhere_and_a_killed_one_ends_the_run():
    assert [pid == os.getpid() for pid in in_processes([os.getpid] * 3, 2)] == [True, False, False]
    with pytest.raises(MemoryError):
        list(in_processes([os.getpid, lambda: os.kill(os.getpid(), signal.SIGKILL)], 2))
