"""Repair fixes mojibake in documents, and keeps examples of it."""

# ruff: noqa: E501

import json
import random

import pytest

import encodingmatrix as em
from tests.fixes.scenarios import build_page, misdecode_bytes
from tests.mojibake.fuzz_inputs import check_invariants

EXAMPLES = {
    "in a script": '<p>Été</p><script>name.replace("Ã©", "e")</script>',
    "in a URL": "<p>Été</p><a title=Menu href=cafÃ©.html>menu</a>",
    "in a URL in the text": "<p>L’été : https://example.org/cafÃ©</p>",
    "in an anchor": '<p id="cafÃ©">Été</p>',
}
SUSPECTED = {
    "in code": ("<p>You get <code>cafÃ©</code> here.</p>", "<code>café</code>"),
    "beside its correct form, about encodings": ("<p>In Latin-1, Müller becomes MÃ¼ller.</p>", "becomes Müller"),
    "in a table": ("<table><tr><td>Ã©<td>é<tr><td>Ã¨<td>è<tr><td>Ã¼<td>ü<tr><td>â€™<td>’</table>", "<td>é<td>é"),
    "words in a table": (
        "<table><tr><td>cafÃ©<td>café<tr><td>naÃ¯ve<td>naïve<tr><td>Ã¼ber<td>über</table>",
        "<td>über<td>über",
    ),
    "in quotation marks": ("<p>My editor shows “donâ€™t” for some reason.</p>", "“don’t”"),
    "in straight quotes": ('<p>My editor shows "donâ€™t" for some reason.</p>', '"don’t"'),
    "in French quotes": ("<p>Le site affiche « cafÃ© » et je ne sais pas pourquoi.</p>", "« café »"),
    "in a block": ("<p>Résultat :</p><pre>\nLe cafÃ© est fermÃ©\n</pre>", "café est fermé"),
    "alone": ("<p>If you see â€™ or Ã© on a page, call us.</p>", "’ or é"),
    "about encodings": ("<h1>What is mojibake?</h1><p>The cafÃ© isnâ€™t open.</p>", "café isn’t"),
    "as references": ("<p>With the wrong encoding you get caf&Atilde;&copy;.</p>", "café"),
    "Russian in quotes": ("<p>Письмо начиналось со слов «Çäðàâñòâóéòå», а дальше хуже.</p>", "«Здравствуйте»"),
    "Japanese": ("<h1>文字化けの例</h1><p>縺薙ｓ縺ｫ縺｡縺ｯ縲∽ｸ也阜</p><p>これは読めません。</p>", "こんにちは"),
    "Chinese": ("<p>页面上显示的是“ä½\xa0å¥½ä¸–ç•Œ”，而不是正常的文字。</p>", "“你好世界”"),
}
LOOK_ALIKES = {
    "Portuguese": "<h1>A IRMÃ DELE NÃO É ALEMÃ</h1><p>“AMANHÃ” e MAÇÃ…</p>",
    "German": "<p>„Viel Spaß“, sagte er. GRÖßE… Fuß\xa0und Maß®</p>",
    "French": "<p>«\xa0Un café\xa0», l’été… CAFÉ® à\xa0» NESTLÉ™</p><p>caf&eacute;&nbsp;&raquo;</p>",
    "Swedish": "<p>”MALMÖ” och ”PÅ” samt ”Ä”</p>",
    "Czech": "<p>VÝŠE ÚŽASNÉ, TĚŠÍŠ SE? MŮŽE BÝT. VÍŠ</p>",
    "Ukrainian": "<p>Ні</p><p>Ці</p><p>Рівне</p><p>Сі</p><p>Ві</p><p>«В»</p>",
    "Icelandic": "<p>Þú þýðir ráðið, óþægindi og æðið þó.</p>",
    "Estonian": "<p>Jäääär, öötöö, õueaiaäär ja kõrvõõs.</p>",
    "alphabet": "<p>ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖ×ØÙÚÛÜÝÞßàáâãäåæçèéêëìíîïðñòóôõö÷øùúûüýþÿ ¡¢£¤¥¦§¨©ª«¬®¯°±²³´µ¶·¸¹º»¼½¾¿</p>",
    "keyboard": "<p>áéíóú àèìòù âêîôû äëïöü ãõñ ÁÉÍÓÚ ÀÈÌÒÙ ÂÊÎÔÛ ÄËÏÖÜ</p>",
    "fractions": "<p>2×½ cups, 3×¼, 10×² and 5×°</p>",
    "boxes": "<pre>╔═╗ ┌─┐ ├╢ ┬░ ╨╡╤╢ ░▒▓█</pre>",
    "short Chinese": "<p>学习</p><p>图片</p><p>目录</p><p>时间</p>",
    "homoglyph initials": "<p>Мы купили станок Сanon и принтер Нewlett в прошлом году.</p>",
    "a tree": "<pre>├─Debian\n│ ├─Kubuntu\n│ └─Mint\n│Hello│\n│ │ │</pre>",
    "compounds": "<p>Модуль SQLзапрос</p><p>webсайт</p><p>emailрассылка</p><p>файлpdf</p>",
    "homoglyphs": "<p>Пoкaзaть план выполнения оператора</p><p>Уруgуай</p>",
    "emoticons": "<p>¯\\_(ツ)_/¯ ¤º°`°º¤ø,¸¸,ø¤º°`°º¤ø ×÷·.·´¯`·)» Ðå®k Åñgë£ †hë ßë§†</p>",
}
MOJIBAKE_CASES = {
    "only emoji": ("<p>Great job ðŸŽ‰ see you soon</p>", "<p>Great job 🎉 see you soon</p>"),
    "Russian as references": (
        "<p>&ETH;&agrave;&eacute;&icirc;&iacute;&iacute;&agrave;&yuml; &aacute;&egrave;&aacute;&euml;&egrave;&icirc;&ograve;&aring;&ecirc;&agrave; &amp; &ecirc;&euml;&oacute;&aacute;</p>",
        "<p>Районная библиотека &amp; клуб</p>",
    ),
    "one word": ("<p>Our cafÃ© is open.</p>", "<p>Our café is open.</p>"),
    "one word among correct ones": ("<p>Au thÃ©Ã¢tre près de la gare</p>", "<p>Au théâtre près de la gare</p>"),
    "beside a number like a code page": ("<p>Our cafÃ©: 555-1252</p>", "<p>Our café: 555-1252</p>"),
    "a letter as an ideograph": ("<p>Una idea fant谩stica</p>", "<p>Una idea fantástica</p>"),
    "a straightened dash": ('<p>Open 9â€"5, "daily"</p>', '<p>Open 9–5, "daily"</p>'),
    "a quote that ends a value": ('<p title="Itâ€™s â€">cafÃ©</p>', '<p title="It’s ”">café</p>'),
    "surrogates": ("<p>Hi &#55357;&#56395; &amp; bye</p>", "<p>Hi 👋 &amp; bye</p>"),
    "controls": ("<p>Sie rief \x84Halt\x93.</p>", "<p>Sie rief „Halt“.</p>"),
    "other references stay": ("<p>&copy; caf&Atilde;&copy; &mdash;</p>", "<p>&copy; café &mdash;</p>"),
    "code with document-wide mojibake": (
        '<p>Le cafÃ©</p><script>say("fermÃ©")</script><a href="thÃ©.html">',
        '<p>Le café</p><script>say("fermé")</script><a href="thé.html">',
    ),
    "an apostrophe": ("<p>Itâ€™s open.</p>", "<p>It’s open.</p>"),
    "quotation marks": ("<p>He said â€œhelloâ€\x9d and left.</p>", "<p>He said “hello” and left.</p>"),
    "a symbol": ("<p>Â© 2020 Acme</p>", "<p>© 2020 Acme</p>"),
    "a space": ("<td>Â\xa0</td>", "<td>\xa0</td>"),
    "emoji": ("<p>Great jobðŸ‘\x8dðŸŽ‰</p>", "<p>Great job👍🎉</p>"),
    "an attribute": ('<p>Été</p><img alt="FenÃªtre fermÃ©e">', '<p>Été</p><img alt="Fenêtre fermée">'),
    "a lost space": ("<p>DerniÃ¨re mise Ã  jour</p>", "<p>Dernière mise à jour</p>"),
    "a space as a reference": ("<p>DerniÃ¨re mise Ã&nbsp; jour</p>", "<p>Dernière mise à jour</p>"),
    "a lost byte": ("<p>Itâ€™s â€œgoodâ€? now</p>", "<p>It’s “good\ufffd now</p>"),
    "values in a template": (
        "<li>Catégorie : CafÃ©<li>Catégorie : ThÃ©<li>Catégorie : CrÃªpes",
        "<li>Catégorie : Café<li>Catégorie : Thé<li>Catégorie : Crêpes",
    ),
    "a script stays": ("<p>Été</p><p>DerniÃ¨re</p><script>f('Ã©')</script>", "<p>Été</p><p>Dernière</p><script>f('Ã©')</script>"),
    "beside its correct form": ("<p>Our café opens at 8. Visit our cafÃ© today.</p>", "<p>Our café opens at 8. Visit our café today.</p>"),
    "Russian beside its correct form": ("<p>Привет всем, и отдельный РџСЂРёРІРµС‚ Ивану.</p>", "<p>Привет всем, и отдельный Привет Ивану.</p>"),
    "a correct capital stays": ("<p>A IRMÃ DELE</p><p>informaÃ§Ã£o</p>", "<p>A IRMÃ DELE</p><p>informação</p>"),
    "a misdecoded BOM": ("<p>cafÃ©</p>ï»¿<p>thÃ©</p>", "<p>café</p><p>thé</p>"),
    "a value beside correct text": (
        "<p>Автор: Àëåêñàíäð Ñåðãååâè÷ Ïóøêèí</p><p>Café «Ёлка»</p>",
        "<p>Автор: Александр Сергеевич Пушкин</p><p>Café «Ёлка»</p>",
    ),
    "two misdecodings": (
        "<p>Новости</p><p>Ñåãîäíÿ õîðîøàÿ ïîãîäà â ãîðîäå</p><p>РЎРµРіРѕРґРЅСЏ РёРґС‘С‚ РґРѕР¶РґСЊ</p>",
        "<p>Новости</p><p>Сегодня хорошая погода в городе</p><p>Сегодня идёт дождь</p>",
    ),
}  # fmt: skip


@pytest.mark.parametrize("body", (EXAMPLES | LOOK_ALIKES).values(), ids=EXAMPLES | LOOK_ALIKES)
def test_repair_keeps_examples_and_look_alikes(body):
    data = build_page(body).encode()
    assert em.repair(data).data.decode() == data.decode()
    assert em.analyze(data).headline.startswith("Nothing is wrong")


@pytest.mark.parametrize(("body", "expected_text"), SUSPECTED.values(), ids=SUSPECTED)
def test_suspected_mojibake_is_reported_and_fixed_only_on_request(body, expected_text):
    data = build_page(body).encode()
    report, default_repair = em.analyze(data), em.repair(data)
    assert [(finding.code, finding.severity) for finding in report.findings if finding.severity != "note"] == [
        ("suspected-garbling", "warning")
    ]
    assert not report.headline.startswith("Nothing is wrong")
    assert (default_repair.data, [task.code for task in default_repair.tasks]) == (data, ["suspected-left"])
    assert expected_text in em.repair(data, suspected=True).data.decode()


@pytest.mark.parametrize(("before", "after"), MOJIBAKE_CASES.values(), ids=MOJIBAKE_CASES)
def test_repair_fixes_mojibake(before, after):
    data = build_page(before).encode()
    assert em.repair(data).data.decode() == build_page(after)
    assert em.repair(build_page(after).encode()).changes == ()
    assert "saved-garbling" in [finding.code for finding in em.analyze(data).findings]


@pytest.mark.parametrize(
    ("text", "source_codec", "wrong_encoding"),
    [
        ("欢迎光临我们的网站，今天天气很好", "utf-8", "GBK"),
        ("東京都新宿区西新宿二丁目の図書館です", "euc-jp", "GBK"),
        ("Сегодня в городе открылась новая библиотека", "cp1251", "KOI8-R"),
        ("Сегодня в городе открылась новая библиотека", "cp1251", "IBM866"),
        ("Сегодня в городе открылась новая библиотека", "cp866", "windows-1251"),
        ("Сегодня в городе открылась новая библиотека", "cp1251", "windows-1250"),
        ("Сегодня в городе открылась новая библиотека", "utf-8", "IBM866"),
        ("Σήμερα άνοιξε η νέα βιβλιοθήκη της πόλης", "cp1253", "windows-1251"),
    ],
)
def test_repair_fixes_other_encoding_pairs(text, source_codec, wrong_encoding):
    assert (
        text
        in em.repair(
            build_page(f"<p>{misdecode_bytes(text.encode(source_codec), wrong_encoding)}</p>").encode()
        ).data.decode()
    )


@pytest.mark.parametrize("body", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_repair_keeps_correct_text_written_as_references(body):
    data = build_page(body).encode("ascii", "xmlcharrefreplace")
    assert em.repair(data).data == data


def test_repair_finds_one_paragraph_in_long_page():
    correct = "".join(f"<p>Été {number} : la fenêtre est fermée à clé.</p>\n" for number in range(3000))
    repaired = em.repair(build_page(f"{correct}<p>DerniÃ¨re entrÃ©e</p>{correct}").encode())
    assert repaired.data.decode() == build_page(f"{correct}<p>Dernière entrée</p>{correct}")
    assert [(change.before, change.after) for change in repaired.changes] == [("DerniÃ¨re entrÃ©e", "Dernière entrée")]


def test_chosen_legacy_encoding_disables_mojibake_fixes():
    assert "cafÃ©" in em.repair(build_page("<p>Our café</p>").encode(), encoding="windows-1252").data.decode()


@pytest.mark.parametrize(
    "value", ["РџСЂРёРІРµС‚, РјРёСЂ", "K√∂ln", "浣犲ソ涓栫晫", "Äîáðî ïîæàëîâàòü", "Bьcherei цffnet"]
)
def test_repair_finds_mojibake_at_end_of_long_page(value):
    correct = "".join(f"<p>Été {number} : la fenêtre est fermée à clé.</p>\n" for number in range(8000))
    changes = em.repair(build_page(f"{correct}<p>{value}</p>").encode()).changes
    assert [(change.before, change.after) for change in changes] == [(value, em.ungarble(value).text)]


def test_repair_keeps_link_targets_in_named_file():
    links = """<a id='Ã©tÃ©' href="#Ã©tÃ©"></a><img src=thÃ©.png><script>load("cafÃ©.json")</script>"""
    fixed = em.repair(build_page(f"<p>Le cafÃ© est fermÃ©</p>{links}").encode(), name="a.html")
    assert fixed.data.decode() == build_page(f"<p>Le café est fermé</p>{links}")


@pytest.mark.parametrize("is_escaped", [True, False])
def test_repair_keeps_json_escaping_style(is_escaped):
    correct = {"text": 'Não há "ação" 😀\n', "path": "C:\\u00c3\\u00a9"}
    mojibake = {key: value.encode().decode("latin-1") for key, value in correct.items()}
    repaired = em.repair(json.dumps(mojibake, ensure_ascii=is_escaped).encode(), name="a.json")
    assert repaired.data.decode() == json.dumps(correct, ensure_ascii=is_escaped)


def test_repair_keeps_letter_of_unmodelled_language():
    data = build_page("<p>posedźenje</p><p>posedźenske daty</p><p>posedźenski kluč</p><p>posedźenja</p>").encode()
    assert em.repair(data).data == data


def test_inner_misdecoding_of_one_segment_is_not_applied_to_others():
    correct = "<p>Районная библиотека открыта каждый день</p><p>Перечень работ</p>" * 9
    mojibake = misdecode_bytes(build_page(f"<p>Die Bьcherei цffnet spдter</p>{correct}").encode(), "windows-1252")
    assert em.repair(mojibake.encode()).data.decode() == build_page(f"<p>Die Bücherei öffnet später</p>{correct}")


def test_document_wide_chain_is_described_in_order():
    misdecoded_once = misdecode_bytes(
        "<p>Районная библиотека открыта</p><p>Перечень работ</p>".encode("cp1251"), "windows-1252"
    )
    finding = em.analyze(build_page(misdecode_bytes(misdecoded_once.encode(), "windows-1252")).encode()).findings[0]
    assert "windows-1251 was read as windows-1252, then UTF-8 was read as windows-1252" in finding.message


def test_western_mojibake_is_found_after_budget_is_exhausted():
    anomalous_text = "".join(f"<p>Модуль готов, н{number}xа и SQL{number}xзапрос тоже</p>" for number in range(700))
    assert em.repair(build_page(f"{anomalous_text}<p>Un cafÃ©</p>").encode()).data.decode() == build_page(
        f"{anomalous_text}<p>Un café</p>"
    )


def test_anomalous_words_of_correct_page_are_not_reported():
    correct = "".join(f"<p>Давление номер{number} измеряли дважды</p>" for number in range(99))
    data = build_page(f"{correct}<p>Мощность 1мВт</p><p>Давление в гПа</p><p>Печь cercon®heat</p><td>ТУ</td>").encode()
    assert em.analyze(data).headline.startswith("Nothing is wrong")


def test_repair_keeps_markdown_code():
    text = "Un été : `cafÃ©` au {}.\n\n```js\nprint('tÃ©st')\n```\n"
    assert em.repair(text.format("thÃ©").encode(), name="a.md").data.decode() == text.format("thé")


def test_program_is_fixed_only_if_mojibake_is_document_wide():
    correct = 'say("Fenêtre fermée", "déjà vu", "à côté");'
    mojibake = misdecode_bytes(correct.encode(), "windows-1252")
    assert em.repair(mojibake.encode(), name="a.js").data.decode() == correct
    assert em.repair(f"{mojibake}{correct}".encode(), name="a.js").data.decode() == f"{mojibake}{correct}"


@pytest.mark.slow
def test_repair_is_idempotent_on_random_mixed_text():
    rng = random.Random(0)
    for _ in range(60):
        check_invariants(rng.randbytes(21))


def misdecode_as_windows_gbk(markup):
    """Misdecode UTF-8 `markup` as GBK like Windows, where an unpaired lead byte consumes the next byte."""
    return markup.encode().decode("gbk", "replace").replace("\ufffd<", "?").encode()


def test_consumed_end_tag_is_restored_and_loss_is_reported():
    data = misdecode_as_windows_gbk(build_page("<h1>欢迎光临我们的网站</h1><p>今天天气很好啊</p>"))
    repaired = em.repair(data)
    assert "<h1>欢迎光临我们的网\ufffd</h1><p>今天天气很好\ufffd</p>" in repaired.data.decode()
    assert (repaired.sure, repaired.lossless) == (True, False)
    assert {"saved-garbling", "lost-text"} <= {finding.code for finding in em.analyze(data).findings}


def test_script_exposed_by_restored_end_tag_makes_repair_unsure():
    repaired = em.repair(
        misdecode_as_windows_gbk("<meta charset=utf-8><title>欢迎光临我们的网站</title><script>go()</script>")
    )
    assert "markup-revealed" in [change.code for change in repaired.changes]
    assert not repaired.sure


@pytest.mark.parametrize("wrong_codec", ["cp1252", "cp1251", "gbk", "cp949"])
def test_misdecoded_replacement_character_is_lost_text(wrong_codec):
    lost = ("\ufffd" * 4).encode().decode(wrong_codec)
    assert "lost-text" in [
        finding.code for finding in em.analyze(build_page(f"<p>{lost} {lost}</p>").encode()).findings
    ]


@pytest.mark.parametrize(
    ("body", "is_lost"),
    [
        ("<p>?????? ???, ????? ????</p>", True),
        ("<p>M?ller und Sch?fer gr??en aus K?ln</p>", True),
        ("""<img data-image-meta='{"camera":"????????","credit":"???? ????"}'>""", False),
        ('<a href="/search?q=????????">more</a>', False),
        ("<p>Who did that???????? Nobody knows.</p>", False),
    ],
)
def test_question_marks_are_lost_text_only_in_visible_words(body, is_lost):
    findings = em.analyze(build_page(body).encode()).findings
    assert any(finding.code == "lost-text" and finding.severity != "note" for finding in findings) == is_lost


def test_mojibake_after_noise_is_fixed():
    text = "<p>Читальный зал открыт каждый день.\n"
    mojibake = text.encode().decode("cp1251") * 50
    noise = random.Random(3).randbytes(60_000).decode("cp1251", "replace").replace("<", "\n<p>")
    data = f"<meta charset=utf-8>{mojibake}<p>{noise}" + "<p>Nothing but plain words.\n" * 12_000 + mojibake
    assert em.repair(data.encode()).data.decode().endswith(text * 50)


@pytest.mark.parametrize(
    ("before", "word", "codec"),
    [
        ("Café<p>Kyoto is", "京都", "cp932"),
        ("Café<p>Beijing is", "北京", "gbk"),
        ("Our café is in", "서울", "cp949"),
    ],
)
def test_cjk_word_misdecoded_as_symbols_is_reported(before, word, codec):
    data = build_page(f"<p>{before} {word.encode(codec).decode('cp1252')}</p>").encode()
    assert {"saved-garbling", "suspected-garbling"} & {finding.code for finding in em.analyze(data).findings}


@pytest.mark.parametrize("text", ["¼½¾ cup", "©®™§ apply", "«¿Éste?»", "¡¡¡Sí!!!", "±½°C", "§§§§ 3", "x²·y³"])
def test_symbol_run_is_not_reported(text):
    assert em.analyze(build_page(f"<p>Our café says {text} now.</p>").encode()).headline.startswith("Nothing is wrong")


def test_json_fix_keeps_backslash_of_escaped_quote():
    mojibake = "我们和朋友一起去公园散步，然后回家吃饭。".encode("gbk").decode("koi8-r")
    repaired = em.repair(json.dumps([mojibake, f'{mojibake[:-1]}"'], ensure_ascii=False).encode(), name="a.json")
    first, second = json.loads(repaired.data)
    assert (first, second[-1]) == ("我们和朋友一起去公园散步，然后回家吃饭。", '"')
