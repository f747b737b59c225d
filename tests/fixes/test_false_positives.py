"""A declaration that matches the bytes is trusted, even for text in a language that the model lacks."""

# ruff: noqa: E501

import pytest

import encodingmatrix as em
from tests.fixes.scenarios import build_page, encode_text

UNMODELLED_TEXTS = {
    "Friulian": ("windows-1252", "Ducj i oms a nassin libars e compagns come dignitât e derits. A àn sintiment e cussience e bisugne che si tratin come fradis. Cemût stâstu? Vuê o vin di lâ a cjase, parcè che al è frêt e il cîl al è scûr."),
    "Occitan": ("windows-1252", "Totas las personas naisson liuras e parièras en dignitat e en dreches. Aquò es çò que vòli dire, perqué l’òme èra vièlh e la pòrta èra dubèrta."),
    "Luxembourgish": ("windows-1252", "All Mënsch kënnt fräi a mat deer selwechter Dignitéit an deene selwechte Rechter op d’Welt. Si hunn hire Verstand a säi Gewësse krut, fir datt si sech géigesäiteg ënnerstëtzen."),
    "Walloon": ("windows-1252", "Tos lès-omes vinèt-st-å monde lîbes, èt so-l’minme pîd po çou qu’ènn’èst d’leu dignité èt d’leus dreûts. I n’sont nin foû rêzon èt-z-ont-i leû consyince po zèls."),
    "Frisian": ("windows-1252", "Alle minsken wurde frij en gelyk yn weardigens en rjochten berne. Hja hawwe ferstân en gewisse meikrigen en hearre har foar inoar oer yn in geast fan bruorskip te hâlden, ûnder it wetter, út it hûs."),
    "Romansh": ("ISO-8859-15", "Tuot ils umans naschan libers ed eguals in dignità e drets. Els sun dotats cun intellet e conscienza e dessan agir tanter per in üna spiert da fraternità, eir schi nu füssan bainbod a chà."),
    "Lombard": ("windows-1252", "Töcc i òm i nàs lìber e precìs en dignità e diricc. I g’ha la rezù e la cosciènsa e i g’ha de comportàs giü co l’óter en spìrit de fradelànsa, perchè l’è issé."),
    "Kurdish": ("windows-1254", "Hemû mirov azad û di weqar û mafan de wekhev tên dinyayê. Ew xwedî hiş û şuûr in û divê li hember hev bi zihniyeteke bratiyê bilivin."),
    "Tahitian": ("windows-1252", "E fanauhia te tâ’âto’ara’a o te ta’ata-tupu ma te ti’amâ e te ti’amanara’a ’aifaito. Ua ’î te mana’o pa’ari e i te manava, ôti’a, mûto’i, fênûa."),
    "Maori": ("ISO-8859-13", "Ko te katoa o ngā tāngata i te whānaungatanga mai e wātea ana i ngā here katoa; e tauriterite ana hoki ngā mana me ngā tika, ā, kōrero pūrākau."),
    "Maori with diaereses": ("windows-1252", "Ko te katoa o ngä tängata i te whänaungatanga mai e wätea ana i ngä here katoa; körero püräkau Mäori."),
    "Sorbian": ("ISO-8859-2", "Wšitcy čłowjekojo su wot naroda swobodni a su jenacy po dostojnosći a prawach. Woni su z rozumom a swědomjom wobdarjeni a maja mjezsobu w duchu bratrowstwa wobchadźeć."),
    "Pinyin": ("windows-1252", "Rénrén sheng ér zìyóu, zài zunyán hé quánlì shàng yílù píngdeng. Xièxiè, zàijiàn, duìbùqi, shìjiè, diànhuà, kuàilè."),
    "Old English": ("windows-1252", "Fæder ure þu þe eart on heofonum, si þin nama gehalgod. Tobecume þin rice, gewurþe ðin willa on eorðan swa swa on heofonum."),
    "names": ("windows-1252", "Søren Kierkegaard, José Muñoz, Zoë Brontë, Þórður Guðjónsson, François Lefèvre, João Gonçalves, Jürgen Weiß, Niccolò Foà, Åsa Öberg, Tõnu Põld, Ýr"),
    "mathematics": ("windows-1252", "x² + y³ = ±5 µm, 3 × 4 ÷ 2 ¬p, 90° · ½ + ¼ = ¾, a¹ b² c³, Ø 12 m² and 3 m³ at 20 °C"),
    "prices": ("ISO-8859-15", "12 € or £9 or ¥1300, 5¢ © Acme® §4 ¶2"),
    "Mongolian": ("windows-1251", "Хїн бїр тєрж мэндлэхэд эрх чєлєєтэй, адилхан нэр тєртэй, ижил эрхтэй байдаг. Оюун ухаан, нандин чанар заяасан хїн гэгч єєр хоорондоо ахан дїїгийн їзэл санаагаар харьцах учиртай."),
    "Chechen": ("KOI8-R", "Массо а адам маьрша а, цхьатерра сий долуш а, бакъонаш йолуш а дуьнен чу долу. Кхеран хьекъал а, иэхь-бехк а ду."),
    "Yiddish": ("windows-1255", "יעדער מענטש ווערט געבוירן פריי און גלייך אין כבוד און רעכט"),
}  # fmt: skip


@pytest.mark.parametrize(("encoding", "text"), UNMODELLED_TEXTS.values(), ids=UNMODELLED_TEXTS)
@pytest.mark.parametrize("length", [30, 70, None])
def test_correct_declaration_is_kept_for_unmodelled_text(encoding, text, length):
    body = f"<p>{text[:length]}</p>"
    for data in (encode_text(build_page(body, encoding), encoding), build_page(body).encode()):
        assert em.repair(data).data.decode() == build_page(body)


@pytest.mark.parametrize(
    "text",
    [
        "Vous pouvez activer cette fonctionnalité déjà prévue avec ¨install¨",
        pytest.param(
            "A opção padrão não é usada por ¨make¨ na instalação",
            marks=pytest.mark.xfail(strict=True, reason="The model takes šmakeš for a word."),
        ),
        "La opción ¨servidor¨ está aquí también",
    ],
)
def test_repair_keeps_unusual_symbols_whose_fix_gives_no_word(text):
    data = build_page(f"<p>{text}</p>").encode()
    assert em.repair(data).data == data


@pytest.mark.parametrize("language", UNMODELLED_TEXTS)
@pytest.mark.parametrize("length", [30, 70, None])
def test_unmodelled_text_has_no_warning(language, length, request):
    if (language, length) == ("Kurdish", 30):
        request.applymarker(pytest.mark.xfail(strict=True, reason="A lone û is taken for a dash read as IBM437."))
    encoding, text = UNMODELLED_TEXTS[language]
    body = f"<p>{text[:length]}</p>"
    for data in (encode_text(build_page(body, encoding), encoding), build_page(body).encode()):
        assert em.analyze(data).headline.startswith("Nothing is wrong")


def test_undeclared_western_names_are_not_detected_as_cyrillic():
    body = UNMODELLED_TEXTS["names"][1]
    assert body in em.repair(build_page(body, "").encode("cp1252")).data.decode()


def test_pointed_yiddish_is_not_detected_as_visual_hebrew():
    data = build_page("<p>טאַפֿליע</p><p>פֿענצטער</p>").encode()
    assert em.repair(data, suspected=True).data == data
