"""Lesson 08's form, driven from Python. tests/lab has it in JupyterLab."""

import re
from pathlib import Path

import pytest

import helpers
from helpers.explain.views.workbench import LAST_VERSION

HEAP = "// déjà vu\n__global__ void k(int** out) {\n  *out = new int[SIZE];\n}\n"


def upload(bench, **files):
    about = {"type": "", "size": 0, "last_modified": 0}
    value = [{"name": name, "content": memoryview(data), **about} for name, data in files.items()]
    bench.upload.set_state({"value": value})


def test_the_workbench_follows_the_lessons_hint():
    bench = helpers.explain_workbench()
    assert [f.rule for f in bench.result.findings] == ["local-array"]
    bench.beside.value = LAST_VERSION
    bench.text.value = """__global__ void most_common(char* in, int length, int rows, int* out) {
      int counts[10] = {}, most = -1;
      for (int i = 0; i < length; ++i)
        for (int d = 0; d < 10; ++d) counts[d] += in[i * rows + threadIdx.x] == d;
      for (int d = 0; d < 10; ++d)
        if (counts[d] > most) most = counts[d], out[threadIdx.x] = d;
    }"""
    bench.button.click()
    assert [len(one.findings) for one in bench.result.reports] == [1, 0]
    bench.beside.value = "sm_75"
    assert [one.build.arch for one in bench.result.reports] == ["sm_90", "sm_75"]


def test_the_workbench_takes_uploads_and_keeps_the_text_after_an_error():
    bench = helpers.explain_workbench()
    source = f'#include "size.h"\n{HEAP}'
    bench.macros.value = "N=4"
    upload(bench, **{"../a.cu": source.encode("latin-1"), "size.h": b"#define SIZE N"})
    assert [(f.rule, f.line) for f in bench.result.findings] == [("device-heap", 4)]
    upload(bench, **{"<b>.cu": b"\0\1"})
    assert "&lt;b&gt;.cu is a binary" in bench.message.value
    assert (bench.text.value, bench.output.value) == (source, "")
    bench.text.value = "<img src=x>"
    bench.button.click()
    assert "does not compile" in bench.message.value
    assert "<img" not in bench.message.value


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ('#include "include/mine.h"', "Press Upload and choose mine.h"),
        ('#include <cstdio>\n#include "mine.h"', "Press Upload and choose mine.h"),
        ("#include <helper_cuda.h>", "Press Upload and choose helper_cuda.h"),
        ("#include <nccl_absent.h>", "uv pip install"),
        ("template <class T> concept any = true;", "helpers.explain("),
    ],
)
@pytest.mark.exhaustive
def test_advice_names_only_what_the_form_has(text, says):
    bench = helpers.explain_workbench()
    bench.text.value = text
    bench.button.click()
    assert says in bench.message.value
    assert "Paste your own file" not in bench.message.value, "a line of the example is quoted"
    assert not re.search(r" -[ID]\b|--compile-commands|the option", bench.message.value)


def test_each_report_says_whether_it_is_before_or_after():
    bench = helpers.explain_workbench()
    bench.beside.value = LAST_VERSION
    assert "no version before this one" in bench.message.value
    bench.text.value = "__global__ void k() {}"
    bench.button.click()
    titles = re.findall(r">(Before|After): ([^<]+)\. \S+ for sm_\d+: (\w+) f", bench.output.value)
    assert titles == [
        ("Before", "the previous version that compiled", "1"),
        ("After", "the version in the box", "no"),
    ]
    assert not bench.message.value


def sizes(bench):
    return [[v.bytes for v, _ in one.variables] for one in bench.result.reports]


@pytest.mark.parametrize("name", ["include/params.h", "../common/params.hxx"])
@pytest.mark.exhaustive
def test_the_version_before_keeps_its_own_header(name):
    bench, header = helpers.explain_workbench(), Path(name).name
    bench.beside.value = LAST_VERSION
    main = f'#include "{name}"\n__device__ char table[N];'.encode()
    upload(bench, **{"a.cu": main, header: b"#define N 4"})
    upload(bench, **{header: b"#define N 8"})
    assert sizes(bench) == [[4], [8]]
    bench.target.value = "sm_80"
    assert sizes(bench) == [[4], [8]]
    assert [one.build.arch for one in bench.result.reports] == ["sm_80", "sm_80"]


def test_a_lone_header_is_explained_unless_the_text_includes_it():
    bench = helpers.explain_workbench()
    upload(bench, **{"a.cuh": b"#pragma once\n__device__ char table[3];"})
    assert sizes(bench) == [[3]]
    bench.text.value = text = '#include "b.cuh"'
    upload(bench, **{"b.cuh": b"__device__ char table[5];"})
    assert (sizes(bench), bench.text.value) == ([[5]], text)


def test_an_open_quote_among_the_macros_is_named():
    bench = helpers.explain_workbench()
    bench.macros.value = 'N="1'
    bench.button.click()
    assert "A quote is not closed" in bench.message.value
    assert "ValueError" not in bench.message.value
