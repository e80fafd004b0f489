"""Whether a document converter keeps the facts of small, awkward files, and how long it takes on a large one."""

import argparse
import asyncio
import re
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from tests.document_files import RAISED, SCAN, cell, control, docx, line, paragraph, pdf, row, run, table, xlsx

Convert = Callable[[Path], str]

_QUARTER = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>4</m:t></m:r></m:den></m:f>"
_NOTE = f'<w:footnote w:id="2">{paragraph("Engraved")}</w:footnote>'
_APART = r"100\W+2"

# Each file, and a pattern that the converter's text must match.
CHECKS: dict[str, tuple[bytes, str]] = {
    "hyphen.docx": (docx(paragraph("3", "<w:r><w:noBreakHyphen/></w:r>", "5 days")), r"3\W5 days"),
    "raised.docx": (docx(paragraph("Fee 100", run("2", RAISED))), _APART),
    "symbol.docx": (docx(paragraph("5", '<w:r><w:sym w:font="Symbol" w:char="F0B1"/></w:r>', "2")), "5±2"),
    "equation.docx": (docx(paragraph("Pay ", f"<m:oMath>{_QUARTER}</m:oMath>", " now")), r"Pay\D+1\D+4"),
    "footnote.docx": (docx(paragraph("A", '<w:r><w:footnoteReference w:id="2"/></w:r>'), footnotes=_NOTE), "Engraved"),
    "control.docx": (docx(table(row("Item", "Price"), control(row("Kettle", control(cell("40")))))), r"Kettle\W+40"),
    "percent.xlsx": (xlsx(["Off"], [0.125], formats={"A2": "0.0%"}), r"12\.5%"),
    "zeros.xlsx": (xlsx(["Code"], [2134], formats={"A2": "00000"}), "02134"),
    "merged.xlsx": (xlsx(["Area", "City"], ["North", "Oslo"], [None, "Bergen"], merged="A2:A3"), r"North\W+Bergen"),
    "formula.xlsx": (xlsx(["Price", "Total"], [35, "=A2*2"]), r"70|A2\W+2|formula"),
    "hidden.xlsx": (xlsx(["Shown"], hidden="Secret"), r"\A(?!.*Secret).*Shown"),
    "raised.html": (b"<p>Fee 100<sup>2</sup></p>", _APART),
    "end-tags.html": (b"<table><tr><th>Item<th>Price<tr><td>Kettle<td>40</table>", r"Kettle( +\| +|; Price: )40"),
    "gb2312.html": ('<meta charset="gb2312"><p>王玥的茶壶</p>'.encode("gbk"), "王玥的茶壶"),
    "semicolons.csv": (b"Liste, Mai\nArtikel;Preis, netto\nKessel;35,50\nKanne;24,90\n", "35,50"),
    "raised.pdf": (pdf(line("The fee is 100") + line("2", 147, 725, 7) + line("a month.", 155)), _APART),
    "form.pdf": (pdf(line("Reason for the visit:"), field="/FT /Tx /T (reason) /V (Leak)"), "Leak"),
    "part-scan.pdf": (pdf(line("Cover sheet"), SCAN), "Cover sheet"),
}


def converter(name: str) -> Convert:
    """Each with its default settings, but for anything that would need a model or a cache."""
    if name == "zteam":
        files = import_module("zteam.actions.search.reading.files")
        return lambda path: "\n".join(each.snippet for each in files.read_file(path, path.name, "utf-8").passages)
    if name == "docling":
        module = import_module("docling.document_converter")
        docling = module.DocumentConverter(format_options={module.InputFormat.PDF: module.NativePdfFormatOption()})
        return lambda path: docling.convert(path).document.export_to_markdown()
    module = import_module(name)
    if name == "markitdown":
        markitdown = module.MarkItDown()
        return lambda path: markitdown.convert_local(path).markdown
    if name == "xberg":
        settings = module.ExtractionConfig(use_cache=False, disable_ocr=True, output_format="markdown")

        def extract(path: Path) -> str:
            given = module.ExtractInput(kind="bytes", bytes=path.read_bytes(), filename=path.name)
            return str(asyncio.run(module.extract(given, settings)).results[0].content)

        return extract
    return lambda path: module.to_markdown(path)


def holds(convert: Convert, path: Path, pattern: str) -> bool:
    try:
        return bool(re.search(pattern, convert(path), re.DOTALL))
    except Exception:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["anydoc", "docling", "markitdown", "xberg", "zteam"])
    name, started = parser.parse_args().name, time.process_time()
    convert = converter(name)
    print(f"{name} starts in {time.process_time() - started:.2f} s of CPU")
    with tempfile.TemporaryDirectory() as folder:
        for file, (content, _) in CHECKS.items():
            Path(folder, file).write_bytes(content)
        failed = [file for file, (_, pattern) in CHECKS.items() if not holds(convert, Path(folder, file), pattern)]
        print(f"{len(CHECKS) - len(failed)} of {len(CHECKS)} hold. Failed: {' '.join(failed) or 'none'}")
        (large := Path(folder, "large.xlsx")).write_bytes(xlsx(*([f"item {at}", *range(9)] for at in range(2000))))
        started = time.process_time()
        convert(large)
        print(f"A sheet of 20,000 cells takes {time.process_time() - started:.2f} s of CPU")


if __name__ == "__main__":
    main()
