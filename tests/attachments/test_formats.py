"""A document's meaning arrives, and what a conversion cannot carry is named."""

import asyncio

import openpyxl
import pytest

from tests.attachments import samples
from zeroworks_daemon.attachments import convert
from zeroworks_daemon.attachments.examine import examined
from zeroworks_daemon.types.errors import BadFile


def read(content, name="a"):
    attachment, contents = asyncio.run(examined(name, content))
    return contents[attachment.markdown_path or attachment.stored_path].decode(), attachment


def run(words, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{words}</w:t></w:r>"


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-32"])
@pytest.mark.parametrize("rest", ["张三,100\n", "1,2026-01-01\n" * 30_000], ids=["short", "long"])
def test_text_is_decoded_and_its_encoding_is_shown(encoding, rest):
    text, attachment = read(f"序号,日期\n{rest}".encode(encoding))
    assert (text, attachment.encoding) == (f"序号,日期\n{rest}", encoding.upper())


@pytest.mark.parametrize("rest", ["", "1,2026-01-01,0.25\n" * 3000], ids=["short", "long"])
@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("地区,日期,金额", "gbk"),
        ("地區,日期,金額", "big5"),
        ("氏名,日付,データ", "shift_jis"),
        ("이름,날짜,금액", "euc_kr"),
    ],
)
def test_encodings_that_are_valid_as_each_other_are_told_apart(words, encoding, rest):
    text = f"{rest}{words}\n{rest}"
    assert read(text.encode(encoding))[0] == text


@pytest.mark.parametrize(
    "text",
    ["", "\x1b[31m红\x1b[0m\n" * 9, "a\0b", "a +AGE- ~{ab~}", "a\n" * 200_000 + "中"],
    ids=["empty", "coloured", "stray NUL", "like UTF-7", "late"],
)
def test_utf_8_is_never_taken_for_anything_else(text):
    found, attachment = read(text.encode())
    assert (found, attachment.encoding) == (text, None)


def test_a_web_page_that_is_called_xls_is_text():
    assert read("<table>名称,数量</table>".encode("gbk"), "a.xls")[0] == "<table>名称,数量</table>"


def test_words_clauses_keep_their_numbers_across_other_paragraphs():
    level = '<w:start w:val="7"/><w:numFmt w:val="decimal"/><w:lvlText w:val="第%1条"/>'
    numbering = (
        f'<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0">{level}</w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
    )
    clause = '<w:p><w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>'
    body = f"{clause}{run('付款')}</w:p><w:p>{run('注', '<w:b/>')}</w:p>{clause}{run('违约')}</w:p>"
    text, _ = read(samples.word_body(body, numbering))
    assert text.split() == ["-", "第7条", "付款", "**注**", "-", "第8条", "违约"]


def test_words_merged_cells_repeat_their_text():
    def cell(words, properties=""):
        return f"<w:tc><w:tcPr>{properties}</w:tcPr><w:p>{run(words)}</w:p></w:tc>"

    first = cell("华东", '<w:vMerge w:val="restart"/>') + cell("合计", '<w:gridSpan w:val="2"/>')
    second = cell("", "<w:vMerge/>") + cell("1") + cell("2")
    text, _ = read(samples.word_body(f"<w:tbl><w:tr>{first}</w:tr><w:tr>{second}</w:tr></w:tbl>"))
    assert "| 华东 | 合计 | 合计 |" in text and "| 华东 | 1 | 2 |" in text


def test_words_superscripts_and_tracked_changes_are_marked():
    power = run("10") + run("2", '<w:vertAlign w:val="superscript"/>')
    change = f"<w:del><w:r><w:delText>甲</w:delText></w:r></w:del><w:ins>{run('乙')}</w:ins>"
    text, _ = read(samples.word_body(f"<w:p>{power}{change}</w:p>"))
    assert text.strip() == "10^2^[Deleted: 甲][Inserted: 乙]"


def test_a_superscript_as_libreoffice_writes_it_is_marked():
    raised = run("2", '<w:position w:val="8"/><w:sz w:val="19"/>')
    assert read(samples.word_body(f"<w:p>{run('m')}{raised}</w:p>"))[0].strip() == "m^2^"


def test_words_headers_footers_comments_and_pictures_arrive():
    text, attachment = read(samples.word_with_margins("草案", "机密", "金额有误"))
    for expected in ("Page header: 草案", "Page footer: 机密", "金额有误", "[Picture]"):
        assert expected in text
    assert attachment.losses == ("pictures",)


def test_a_format_that_is_read_less_well_says_so():
    text, attachment = read(rb"{\rtf1 \u21512?\u21516?}")
    assert (text.strip(), attachment.losses) == ("合同", ("margins",))


@pytest.mark.parametrize("number", [14, 27, 31, 57, 58])
def test_excels_built_in_date_formats_give_dates(number):
    def fill(sheet):
        sheet["A1"] = 46023
        sheet["A1"].number_format = "0"
        sheet["A1"]._style.numFmtId = number

    assert "1 | 2026-01-01 |" in read(samples.workbook(fill))[0]


def test_a_number_keeps_its_digits_and_the_meaning_of_its_format():
    formats = ["0.0", "000000", '"¥"#,##0', '0"%"', "[$-804]0"]

    def fill(sheet):
        sheet.append([3.14159, 123, 1234.5, 5, 6, "#DIV/0!"])
        for cell, number_format in zip(sheet[1], formats, strict=False):
            cell.number_format = number_format

    assert "| 3.14159 | 000123 | ¥1234.5 | 5% | 6 | #DIV/0! |" in read(samples.workbook(fill))[0]


def test_excels_merged_cells_hidden_rows_and_comments_arrive():
    def fill(sheet):
        sheet["B2"], sheet["C2"], sheet["C3"] = "华东", "上海", "杭州"
        sheet.merge_cells("B2:B3")
        sheet.row_dimensions[3].hidden = True
        sheet["C2"].comment = openpyxl.comments.Comment("待核", "a")

    assert read(samples.workbook(fill))[0].splitlines()[1:] == [
        "2 |  | 华东 | 上海 |",
        "3 |  | 华东 | 杭州 | (hidden)",
        "Comment on C2: 待核",
    ]


def test_an_old_workbook_is_read():
    text, _ = read(samples.old_excel(), "a.xls")
    assert text == "## Sheet 预算\n1 | 华东 | 2026-01-01 |\n2 | 华东 | 12.5 |\n"


def test_a_workbook_says_that_it_has_pictures():
    assert read(samples.excel_with_picture())[1].losses == ("pictures",)


def test_a_pdfs_form_fields_and_comments_arrive():
    text, _ = read(samples.filled_form("姓名", "张三", "请核对"))
    assert "Form field 姓名: 张三\n[Comment: 请核对]" in text


def test_a_scan_whose_only_text_is_a_watermark_is_a_scan():
    text, attachment = read(samples.watermarked_scan("DRAFT"))
    assert attachment.scanned_pages == (1,) and "[The page is a picture.]" in text


def test_a_document_that_takes_too_long_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr(convert, "_SECONDS", 0)
    with pytest.raises(BadFile, match=r"slow\.pdf: It needs too much time"):
        read(samples.pdf("not read before"), "slow.pdf")


def test_a_document_that_would_fill_the_memory_is_stopped_and_named():
    def fill(sheet):
        sheet["A1"] = sheet["XFD1048576"] = 1

    with pytest.raises(BadFile, match=r"vast\.xlsx: "):
        read(samples.workbook(fill), "vast.xlsx")


def test_an_empty_document_is_called_empty():
    with pytest.raises(BadFile, match=r"a\.xlsx: It is empty"):
        read(b"", "a.xlsx")
