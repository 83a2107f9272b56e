"""What is no whole saved solution is refused by name."""

import json
import pickle
import random
import zipfile

import numpy as np
import pytest
from saved_kinds import SAMPLES

import radialis
from radialis.network import lattice
from radialis.saving import archive

FIRST = SAMPLES / "version-1"


def assert_refused(path, cause):
    with pytest.raises(radialis.ProblemError, match=cause) as refusal:
        radialis.load_solution(path)
    assert str(refusal.value).startswith(str(path))


def edited(name, folder, change=lambda record: None, **members):
    arrays = dict(np.load(FIRST / f"{name}.npz", allow_pickle=False))
    index = json.loads(arrays["index"].tobytes())
    change(index["solutions"][-1])
    arrays["index"] = np.frombuffer(json.dumps(index).encode(), np.uint8)
    np.savez_compressed(path := folder / "edited.npz", **arrays | members)
    return path


def test_missing_foreign_and_truncated_files(tmp_path):
    assert_refused(path := tmp_path / "plate.npz", "cannot be read")
    assert_refused(tmp_path, "cannot be read")
    for data in (b"", b"domain = 'interval(0, 1)'", pickle.dumps([1])):
        path.write_bytes(data)
        assert_refused(path, "no saved solution")
    np.savez(path, weights=np.ones(3))
    assert_refused(path, "some other archive")
    whole = (FIRST / "hole.npz").read_bytes()
    for length in (10, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        assert_refused(path, "cut short")


def test_a_newer_version(tmp_path):
    assert_refused(edited("hole", tmp_path, radialis_format=np.array([archive.VERSION + 1])), "install a newer")


def test_objects_are_never_unpickled(tmp_path):
    assert_refused(edited("hole", tmp_path, reals=np.array([{}], dtype=object)), "damaged")


def test_the_limit_on_the_unpacked_size_holds_both_ways(tmp_path, monkeypatch):
    solution, path = radialis.load_solution(FIRST / "hole.npz"), edited("hole", tmp_path, bytes=np.zeros(10**6, "u1"))
    monkeypatch.setattr(archive, "SIZE_LIMIT", 2000)
    assert_refused(path, "the limit is 2,000")
    with pytest.raises(radialis.ProblemError, match="the limit is 2,000"):
        solution.save(tmp_path / "large.npz")
    assert not (tmp_path / "large.npz").exists()


def test_a_header_that_promises_too_much(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "plate.npz", "w") as file, file.open("radialis_format.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<i8", "fortran_order": False, "shape": (10**12,)})
    assert_refused(path, "damaged")


def test_a_saved_problem_never_reads_the_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "part.wkt").write_text("POLYGON ((100 0, 102 1, 101 3, 99 2, 100 0))")
    path = edited("drawing-and-table", tmp_path, lambda record: record["problem"]["files"].pop("part.wkt"))
    assert_refused(path, "not saved with the problem")


def test_what_no_longer_lies_where_it_did_is_refused(tmp_path):
    def moved_hole(record):
        record["problem"]["keys"]["shapes"]["core"] = "disk((0.41, 0.5), 0.2)"

    def swapped_names(record):
        parts = record["problem"]["parts"]
        parts["left"], parts["right"] = parts["right"], parts["left"]

    def swapped_weights(record):
        record["patchworks"][0]["groups"][0]["centres"] = record["patchworks"][0]["groups"][0]["stretches"]

    assert_refused(edited("materials", tmp_path, moved_hole), "same patches")
    assert_refused(edited("materials", tmp_path, swapped_names), "not in the same place")
    assert_refused(edited("materials", tmp_path, swapped_weights), "fields do not have the same values")


def test_neurons_in_another_order_are_refused(monkeypatch):
    found = lattice.lattice_indices
    monkeypatch.setattr(lattice, "lattice_indices", lambda *own: (found(*own)[0][::-1], found(*own)[1]))
    assert_refused(FIRST / "periodic.npz", "neurons do not have the same values")


def test_a_flipped_bit_is_refused_or_harmless(tmp_path):
    whole, draws, path = (FIRST / "modes.npz").read_bytes(), random.Random(0), tmp_path / "plate.npz"
    for _ in range(200):
        data = bytearray(whole)
        data[draws.randrange(len(data))] ^= 1 << draws.randrange(8)
        path.write_bytes(data)
        try:
            assert radialis.load_solution(path).eigenvalues == pytest.approx([np.pi**2, 4 * np.pi**2], rel=1e-3)
        except radialis.ProblemError as error:
            assert str(error).startswith(str(path))


@pytest.mark.parametrize("name", ["corner", "fit-in-time", "strength", "radial"])
def test_any_edit_of_the_index_gives_a_solution_or_a_refusal(name, tmp_path):
    draws, refusals = random.Random(0), 0

    def change(holder):
        key = draws.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if isinstance(holder[key], dict | list) and holder[key] and draws.random() < 0.9:
            change(holder[key])
        else:
            holder[key] = draws.choice([None, -1, 0, 3, 10**9, 0.5, float("nan"), "os.system", [], {}])

    for _ in range(25):
        try:
            radialis.load_solution(edited(name, tmp_path, change))
        except radialis.ProblemError:
            refusals += 1
    assert refusals > 5
