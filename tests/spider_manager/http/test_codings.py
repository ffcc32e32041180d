import gzip
import random
import zlib
from functools import partial

import brotli
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spider_manager.http.codings import CodingError, Decoder

pack = partial(gzip.compress, compresslevel=1, mtime=0)
CODINGS = [
    ("gzip", pack),
    ("X-GZIP", pack),
    ("deflate", zlib.compress),
    ("deflate", partial(zlib.compress, wbits=-15)),
    ("br", partial(brotli.compress, quality=1)),
]
stacks = st.lists(st.sampled_from(CODINGS), min_size=1, max_size=3)
bodies = st.builds(bytes.__mul__, st.binary(max_size=100), st.integers(1, 100))


def coded(stack, body):
    for _, encode in stack:
        body = encode(body)
    return Decoder(", ".join(name for name, _ in stack)), body


def fed(decoder, data, step=2**30):
    return b"".join(piece for at in range(0, len(data), step) for piece in decoder.feed(data[at : at + step]))


@given(stacks, bodies, st.integers(1, 200))
def test_any_chunking_of_any_stack_gives_the_body(stack, body, step):
    decoder, data = coded(stack, body)
    assert fed(decoder, data, step) == body
    assert decoder.whole


@given(stacks, bodies, st.integers(1, 200), st.integers(1, 40))
def test_a_body_cut_short_is_never_whole(stack, body, step, lost):
    decoder, data = coded(stack, body)
    assert body.startswith(fed(decoder, data[:-lost], step))
    assert not decoder.whole


@pytest.mark.parametrize("step", [1, 7, 1000])
def test_every_gzip_member_is_read_and_what_follows_is_ignored(step):
    decoder = Decoder("gzip")
    assert fed(decoder, pack(b"one ") + pack(b"two") + b"\n<!-- 0.1 s -->", step) == b"one two"
    assert decoder.whole


@pytest.mark.parametrize("coding", CODINGS, ids=lambda coding: coding[0])
def test_a_bomb_comes_out_in_small_pieces(coding):
    decoder, data = coded([coding], bytes(10_000_000))
    sizes = [len(piece) for piece in decoder.feed(data)]
    assert (sum(sizes), decoder.whole) == (10_000_000, True)
    assert max(sizes) <= 2 * 1024**2


def test_a_bomb_that_gives_no_output_is_stopped_too():
    with pytest.raises(CodingError, match="bomb"):
        fed(Decoder("gzip, gzip"), pack(pack(b"small")) + pack(bytes(1024**2)) * 100)


def test_a_large_body_packed_twice_is_no_bomb():
    block = random.Random(0).randbytes(1024**2)
    assert fed(Decoder("gzip, gzip"), pack(pack(block)) * 40, 65536) == block * 40


def test_a_label_that_is_no_coding_is_passed_over():
    decoder = Decoder("utf-8, identity,")
    assert (fed(decoder, b"plain"), decoder.whole) == (b"plain", True)


@pytest.mark.parametrize(
    ("label", "why"), [("gzip", "damaged"), ("br", "damaged"), ("zstd", "not asked for"), ("br," * 4, "more than 3")]
)
def test_what_cannot_be_undone_gives_its_reason(label, why):
    with pytest.raises(CodingError, match=why):
        fed(Decoder(label), b"<html>not packed at all</html>")
