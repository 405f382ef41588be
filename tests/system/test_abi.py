"""scripts/abi lets additions through, and names each kind of break."""

import re
import shutil

import pytest

from support import BUILD_DIR, ROOT, run

LIBRARY = BUILD_DIR / "lib/libkt.so"
SYMBOL_MAP = (ROOT / "packaging/libkt.map").read_text()


def abi(*arguments, status):
    __tracebackhide__ = True
    return run(ROOT / "scripts/abi", *arguments, status=status)


def edited_headers(folder, *edits):
    """Returns a copy of include/, after each (header, pattern, replacement)."""
    include = shutil.copytree(ROOT / "include", folder / "include")
    for header, pattern, replacement in edits:
        path = include / "kt" / header
        text, count = re.subn(pattern, replacement, path.read_text(), count=1)
        assert count, f"{header} has no {pattern}"
        path.write_text(text)
    return include


def stand_in(folder, symbol_map, soname="libkt.so.0"):
    """Returns a library of empty functions that exports what `symbol_map` says."""
    (folder / "map").write_text(symbol_map)
    source = "".join(f"void {name}(void) {{}}\n" for name in re.findall(r"(kt_\w+);", symbol_map))
    link = f"-Wl,--version-script={folder}/map,-soname,{soname}"
    run("cc", "-shared", "-fPIC", link, "-o", folder / "lib.so", "-x", "c", "-", input=source)
    return folder / "lib.so"


def appended(header, struct, member):
    return header, f"}} {struct};", f"{member}; }} {struct};"


# An edit of the headers, and what the check must say of it.
BREAKS = [
    (("common.h", "KT_EFULL = 7", "KT_EFULL = 77"), "constant KT_EFULL was `7`, and is `77`"),
    (("assignor.h", "KT_ASSIGNOR_RANGE = 0,", ""), "constant KT_ASSIGNOR_RANGE is gone"),
    (("producer.h", "NO_COPY 0x1u", "NO_COPY 0x4u"), "KT_SEND_NO_COPY was `1`, and is `4`"),
    (("common.h", r"FOREVER \(-1\)", "FOREVER 0"), "KT_FOREVER was `-1`, and is `0`"),
    (("common.h", r"\[1020\]", "[2044]"), "struct kt_error was `1024 bytes"),
    (("record.h", "int64_t timestamp_ms;", "double timestamp_ms;"), "is `64: double`"),
    (("record.h", "enum kt_outcome", "enum __attribute__((packed)) kt_outcome"), "enum kt_outcome"),
    (("producer.h", "uint32_t flags", "uint64_t flags"), "function kt_producer_send_batch was"),
    (("config.h", r"kt_log_fn\(void \*context, ", "kt_log_fn("), "typedef kt_log_fn was"),
    (("plugin.h", "selector_plugin_v1", "selector_plugin_v2"), "selector_plugin_v1 is gone"),
    (("plugin.h", '"default"', '"hidden"'), "macro KT_PLUGIN_ENTRY was"),
    (("sink_selector.h", "bool delivered", "long delivered"), "member kt_sink_selector.report was"),
    (("partitioner.h", r"void \*context;", "long a; void *context;"), "partitioner.configure was"),
    (appended("record.h", "kt_report", "int32_t a"), "kt_report.a is new, but lies within the 72"),
    (appended("agent_interceptor.h", "kt_agent_header", "long a"), "not passed with its size"),
    (appended("interceptor.h", "kt_interceptor", "_Alignas(16) long a"), "aligned to 16"),
]


def test_each_break_of_the_headers_is_named(tmp_path):
    include = edited_headers(tmp_path, *(edit for edit, _ in BREAKS))
    report = abi(LIBRARY, "--include", include, status=1).out
    assert [told for _, told in BREAKS if told not in report] == []


def test_each_break_of_the_library_is_named(tmp_path):
    symbol_map = SYMBOL_MAP.replace("kt_murmur2;", "kt_new;").replace("kt_fail;", "")
    library = stand_in(tmp_path, symbol_map + "KT_9 { global: kt_fail; };", "libkt.so.9")
    assert abi(library, status=1).lines[:-1] == [
        "library soname was `libkt.so.0`, and is `libkt.so.9`",
        "symbol kt_fail@KT_0.1 is gone",
        "symbol kt_murmur2@KT_0.1 is gone",
        "symbol kt_new@KT_0.1 is new, but KT_0.1 is released: add a node to libkt.map",
    ]


def test_additions_pass_and_bind_once_they_are_recorded(tmp_path):
    include = edited_headers(
        tmp_path,
        appended("record.h", "kt_record", "int64_t a"),
        appended("sink_selector.h", "kt_sink_selector", "void (*a)(void)"),
        ("common.h", "KT_OK = 0,", "KT_OK = 0, KT_ENEW = 999,"),
        ("common.h", "#define KT_FOREVER", "KT_API int kt_new(void);\n#define KT_NEW 8u\n\\g<0>"),
        ("common.h", 'KT_VERSION "', 'KT_VERSION "9'),
        ("producer.h", "uint32_t flags", "uint32_t renamed"),
    )
    library = stand_in(tmp_path, SYMBOL_MAP + "KT_9 { global: kt_new; };")
    baselines = ["--baselines", shutil.copytree(ROOT / "tests/abi", tmp_path / "baselines")]
    abi(library, "--include", include, *baselines, "--record", "next", status=0)
    report = abi(LIBRARY, *baselines, status=1).out
    for name in ("kt_record.a", "kt_sink_selector.a", "KT_ENEW", "KT_NEW", "kt_new@KT_9"):
        assert f" {name} is gone" in report


def test_a_break_is_never_recorded(tmp_path):
    baselines = shutil.copytree(ROOT / "tests/abi", tmp_path / "baselines")
    library = stand_in(tmp_path, SYMBOL_MAP, "libkt.so.9")
    abi(library, "--baselines", baselines, "--record", "next", status=1)
    assert not list(baselines.glob("*next*"))


@pytest.mark.parametrize(
    ("declaration", "told"),
    [
        ("typedef struct { int a; } kt_new;", "kt_new needs a tag"),
        ("struct kt_new { int a : 1; };", "kt_new has a bit-field"),
        ("struct kt_new { union { int a; }; };", "type has no name"),
    ],
)
def test_what_cannot_be_described_does_not_pass(tmp_path, declaration, told):
    include = edited_headers(tmp_path, ("kt.h", "#endif", f"{declaration}\n#endif"))
    assert told in abi(LIBRARY, "--include", include, status=2).err


def test_nothing_passes_without_a_baseline(tmp_path):
    assert "no baseline" in abi(LIBRARY, "--baselines", tmp_path, status=2).err
