import threading

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fadm.datasets.loading import load_photos
from fadm.support.parallel import Work
from fadm.workflows.review.folder import ReviewFolder
from fadm.workflows.review.photos import Photos
from fadm.workflows.review.places import Places
from fadm.workflows.review.strokes import Stroke, StrokeFiles
from fadm.workflows.review.tasks import Task

SHAPE = (20, 30)
POINTS = st.lists(st.lists(st.floats(-0.2, 1.2), min_size=2, max_size=2), min_size=1, max_size=3)
BRUSHES = st.sampled_from(["background", "healthy", "lesion", "eraser"])


def test_a_stroke_covers_the_pixels_under_it():
    rgba = np.zeros((*SHAPE, 4), np.uint8)
    Stroke("a", "background", 1 / 30, [[10.5 / 30, 5.5 / 20], [14.5 / 30, 5.5 / 20]]).draw(rgba)
    assert np.argwhere(rgba[..., 3]).tolist() == [[5, x] for x in range(10, 15)]
    assert rgba[5, 10].tolist() == [0, 0, 255, 255]


@given(st.lists(st.tuples(BRUSHES, st.floats(0.01, 0.5), POINTS, st.booleans()), max_size=5))
def test_undone_strokes_leave_what_the_others_alone_would(photos, tmp_path_factory, drawn):
    folder = ReviewFolder(tmp_path_factory.mktemp("undo"), [])
    files = StrokeFiles(Places(folder, Photos(load_photos(photos))))
    strokes = {str(at): (Stroke(str(at), *one[:3]), one[3]) for at, one in enumerate(drawn)}
    for stroke, _ in strokes.values():
        files.add(0, stroke, SHAPE)
    for name, (stroke, is_kept) in strokes.items():
        if is_kept:
            files.add(1, stroke, SHAPE)
        else:
            files.undo(0, name, SHAPE)
    assert files.png(0) == files.png(1)
    assert set(files.files().values()) == set(folder.path.glob("strokes/*.png"))
    folder.release()


def test_a_task_shows_its_progress_and_can_be_cancelled_and_run_again():
    is_halfway, may_go_on = threading.Event(), threading.Event()

    def count(work):
        work.progress("Counting", 1, 2)
        is_halfway.set()
        may_go_on.wait()
        work.progress("Counting", 2, 2)
        return "counted"

    task = Task(count, Work())
    task.start()
    is_halfway.wait()
    assert (task.status()["state"], task.status()["done"]) == ("running", 1)
    task.cancel()
    may_go_on.set()
    task.join()
    assert (task.status()["state"], task.result) == ("cancelled", None)
    task.start()
    task.join()
    assert (task.status()["state"], task.result) == ("done", "counted")
