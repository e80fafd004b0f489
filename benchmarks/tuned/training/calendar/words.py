"""Made-up titles, people and places."""

import re
from dataclasses import dataclass
from random import Random


def split(table: str) -> list[str]:
    """The entries of a table, which bars or line breaks separate."""
    return [each.strip() for each in re.split(r"[|\n]", table) if each.strip()]


def _rows(table: str) -> list[list[str]]:
    return [each.split("/") for each in split(table)]


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


FIRST_NAMES = split("""
    Aaron|Abby|Ahmed|Aiko|Alice|Amara|Amir|Anders|Anika|Arjun|Astrid|Bao|Beatriz|Ben|Bianca|Bob|Boris|Bruno|Caleb|Carla
    Carlos|Chen|Chloe|Clara|Colin|Dana|Daniel|Deepa|Diego|Dmitri|Dora|Edgar|Elena|Elif|Emeka|Emma|Erik|Esther|Farah
    Fatima|Felix|Fiona|Frank|Freya|Gabriel|Gita|Grace|Greta|Gustav|Hana|Harvey|Hassan|Heidi|Henry|Hiro|Hugo|Imani|Ines
    Ingrid|Isaac|Ivan|Ivy|Jack|Jamal|Jana|Jasper|Jin|Joel|Jorge|Julia|Kai|Karim|Katya|Keiko|Kevin|Kofi|Lara|Lars|Leila
    Leo|Liam|Lina|Lucas|Lucy|Malik|Marco|Maria|Maya|Mei|Mia|Milo|Nadia|Naomi|Nikhil|Nina|Noah|Nora|Olga|Oliver|Omar
    Oscar|Pablo|Paula|Pedro|Petra|Priya|Quinn|Rafael|Rania|Ravi|Rita|Rosa|Ruben|Ruth|Sam|Sanjay|Sara|Sean|Simone|Sofia
    Sven|Tara|Tariq|Tessa|Theo|Tom|Uma|Ursula|Vera|Victor|Vikram|Wanda|Wei|Wendy|Xavier|Yara|Yuki|Yusuf|Zane|Zoe""")
_SURNAMES = split("""Sample|Example|Demo|Tester|Mock|Dummy|Placeholder|Specimen|Stub|Fixture|Template|Fakename|Standin
    Proxy|Filler|Testcase|Madeup|Notreal""")
_CODE_NAMES = split("""
    Acorn|Alder|Amber|Apollo|Aspen|Atlas|Aurora|Badger|Basalt|Beacon|Birch|Bluebird|Canyon|Cedar|Cobalt|Comet|Condor
    Coral|Cypress|Delta|Dune|Eagle|Ember|Everest|Falcon|Fjord|Garnet|Gemini|Glacier|Granite|Harbor|Hazel|Helix|Heron
    Horizon|Indigo|Juniper|Jupiter|Kestrel|Lagoon|Lantern|Lotus|Lynx|Magnolia|Maple|Meadow|Mercury|Mosaic|Nebula|Neptune
    Nimbus|Oak|Onyx|Orchid|Orion|Otter|Pebble|Pegasus|Phoenix|Pine|Polaris|Prism|Quartz|Raven|Redwood|Saffron|Saturn
    Sequoia|Sierra|Sparrow|Spruce|Summit|Thistle|Titan|Topaz|Tulip|Tundra|Vega|Walnut|Willow|Zenith|Zephyr""")
_TOPICS = _rows("""
    budget/预算|design/设计|sprint/冲刺|roadmap/路线图|marketing/市场|sales/销售|hiring/招聘|security/安全|product/产品
    vendor/供应商|customer/客户|board/董事会|finance/财务|legal/法务
    pricing/定价|launch/发布|onboarding/入职|payroll/薪资
    architecture/架构|database/数据库|compliance/合规|contract/合同|investor/投资人|partner/合作伙伴|brand/品牌|tax/税务
    website/网站|research/研究|strategy/战略|support/客服|logistics/物流
    inventory/库存|audit/审计|privacy/隐私|code/代码
    performance/绩效|quality/质量|risk/风险|release/发版|migration/迁移
    billing/账单|campaign/推广|content/内容|data/数据
    engineering/工程|operations/运营|procurement/采购|insurance/保险
    patent/专利|warehouse/仓库|mobile/移动端|cloud/云服务
    network/网络|incident/事故|forecast/预测|revenue/营收|newsletter/简报|translation/翻译|packaging/包装|press/媒体
    accessibility/无障碍|analytics/分析|backlog/待办|benefits/福利|community/社区|expenses/报销|firmware/固件|grant/资助
    hardware/硬件|intern/实习生|leadership/管理层|lease/租约|pension/养老金|platform/平台|portfolio/投资组合|policy/政策
    prototype/原型|renewal/续约|retail/零售|shipping/发货|survey/问卷|usability/可用性|volunteer/志愿者|client/甲方""")
_FORMATS = _rows("""
    review/评审|review/评审会|sync/同步会|planning/规划会|workshop/研讨会|kickoff/启动会|call/电话会|meeting/会议
    demo/演示|briefing/通报会|check-in/碰头会|training/培训|retro/复盘|update/进展会|brainstorm/头脑风暴|handover/交接会
    presentation/汇报|walkthrough/讲解会|debrief/总结会|huddle/短会|discussion/讨论会|catch-up/沟通会|session/专题会""")
# The title, the word to search for, the Chinese name, then the loose names.
_SINGLES = _rows("""
    Dentist/dentist/牙医预约/my dentist appointment/the dentist visit|Gym/gym/健身/my gym session/my gym slot
    Doctor/doctor/医生预约/my doctor's appointment/the doctor visit|Yoga/yoga/瑜伽课/my yoga class/yoga
    Haircut/haircut/理发/my haircut/the haircut appointment|Physio/physio/理疗/my physio appointment/physio
    Team standup/standup/站会/the standup/the team standup|Standup/standup/站会/the standup/my standup meeting
    Retrospective/retro/回顾会/the retro/the retrospective|Town hall/town/员工大会/the town hall/the town hall meeting
    All-hands/all-hands/全员会/the all-hands/the all-hands meeting|Team lunch/lunch/团队午餐/the team lunch/our lunch
    Optician/optician/验光预约/my optician appointment|Vet visit/vet/兽医预约/the vet appointment/my vet visit
    Piano lesson/piano/钢琴课/my piano lesson/piano class|Spanish class/spanish/西班牙语课/my Spanish lesson
    French lesson/french/法语课/my French class|Guitar practice/guitar/吉他练习/my guitar session/guitar practice
    Car service/car/汽车保养/the car service/my car appointment|Bank appointment/bank/银行预约/my bank visit
    Flight to Lisbon/flight/航班/my flight|Flight to Osaka/flight/航班/my flight|Train to Leeds/train/火车/my train
    School pickup/school/学校接孩子/the school pickup/the school run|Book club/book/读书会/book club/my book club
    Fire drill/drill/消防演习/the drill/the fire drill|Focus time/focus/专注时间/my focus block/my focus time
    Tennis/tennis/网球/my tennis match/tennis
    Swimming/swim/游泳/my swim/my swimming session|Pilates/pilates/普拉提/pilates
    Massage/massage/按摩/my massage|Plumber/plumber/水管工上门/the plumber's visit/the plumber appointment
    Visa appointment/visa/签证预约/my visa appointment/the visa thing|Hackathon/hackathon/黑客松/the hackathon
    Webinar/webinar/网络研讨会/the webinar|Podcast recording/podcast/播客录制/the podcast/my podcast session
    Birthday party/birthday/生日会/the birthday party/the birthday thing|Farewell drinks/farewell/欢送会/the farewell
    Mentoring/mentoring/导师辅导/my mentoring session|Coaching/coaching/教练辅导/my coaching call/my coaching session
    Flu shot/flu/流感疫苗/my flu shot/the flu jab|Blood test/blood/验血/my blood test|Offsite/offsite/团建/the offsite
    Keynote rehearsal/keynote/主题演讲彩排/the keynote rehearsal/my keynote practice|Therapy/therapy/心理咨询/therapy
    Photo shoot/photo/拍照/the photo shoot/the photo session|Factory tour/factory/工厂参观/the factory visit
    Family dinner/dinner/家庭晚餐/the dinner/my dinner|Choir/choir/合唱排练/choir practice/my choir rehearsal
    Passport renewal/passport/护照换发/my passport appointment|Laptop repair/laptop/笔记本维修/the laptop repair
    Accountant/accountant/会计预约/my accountant appointment|Chess club/chess/国际象棋活动/chess/my chess club
    Job interview/interview/面试/the interview/my interview|Annual appraisal/appraisal/年度考核/my appraisal""")
_WITH = _rows("""Lunch/午餐|Coffee/咖啡|1:1/一对一|Call/通话|Catch-up/沟通会|Interview/面试|Dinner/晚餐|Chat/面谈
    Breakfast/早餐|Meeting/会议|Walk/散步|Intro call/初次通话""")
_PLACES = split("""Zoom|Teams|Google Meet|Webex|Online|Boardroom
    Cafeteria|Main hall|Auditorium|Library|Lobby|Head office
    Roof terrace|Canteen|Reception|Training centre|Atrium|Annex|Town centre|East wing|West wing|Showroom|Downtown""")


@dataclass(frozen=True)
class Title:
    """An event's title, and what people call it."""

    text: str
    keyword: str
    chinese: str
    loose: tuple[str, ...]
    other_word: str = ""  # to search for when the keyword finds nothing
    guest: str = ""  # whom the title names
    work: bool = True


def person(rng: Random) -> str:
    return f"{rng.choice(FIRST_NAMES)} {rng.choice(_SURNAMES)}"


def place(rng: Random, chinese: bool = False) -> str:
    if chinese:
        floor, spot = rng.choice("二三四五六七八九"), rng.choice(split("会议室|咖啡厅|培训室|报告厅|洽谈室|食堂"))
        return rng.choice([f"{floor}楼{spot}", f"{rng.choice(split('总部|东区|西区|一号楼|园区'))}{spot}"])
    name, number = rng.choice(_CODE_NAMES), rng.randint(1, rng.choice([9, 40, 620]))
    spot = rng.choice(split("Room|Hall|Cafe|Suite|Hotel|House|Tower|Bistro|Centre|Lounge"))
    rooms = [f"Room {number}", f"Room {rng.randint(1, 12)}{rng.choice('ABCDE')}", f"Room {name}", f"{name} {spot}"]
    others = [f"{number} {name} {rng.choice(['Street', 'Road', 'Lane'])}", f"Lab {number}", f"Studio {number}"]
    return rng.choice([*rooms, *rooms, *others, *rng.sample(_PLACES, 3)])


def work_title(rng: Random, topic: str = "") -> Title:
    """A title such as "Budget review" or "Falcon kickoff", on the topic if one is given."""
    form, form_zh = rng.choice(_FORMATS)
    if not topic:
        topic = rng.choice(_TOPICS)[0] if rng.random() < 0.7 else rng.choice(_CODE_NAMES)
    topic_zh = next((zh for en, zh in _TOPICS if en == topic), topic)
    name = f"{topic} {form}"
    prefix = rng.choice(split("Q1|Q2|Q3|Weekly|Monthly|Annual|Final|Team|EMEA|2025"))
    text = rng.choice([capital(name)] * 7 + [name.title(), f"{prefix} {name}", f"{capital(form)}: {topic}"])
    loose = (f"the {name}", f"the {name}", f"my {name}", f"our {name}", f"the {topic} meeting")
    return Title(text, topic, topic_zh + form_zh, loose, other_word="" if form == "meeting" else form)


def title(rng: Random) -> Title:
    chance = rng.random()
    if chance < 0.6:
        return work_title(rng)
    if chance < 0.87:
        text, keyword, chinese, *loose = rng.choice(_SINGLES)
        work = keyword in split("standup|retro|town|all-hands|lunch|hackathon|mentoring|offsite|interview|appraisal")
        return Title(text, keyword, chinese, tuple(loose), work=work)
    (form, form_zh), guest = rng.choice(_WITH), person(rng)
    first = guest.split()[0]
    names = (f"my {form.lower()} with {first}", f"the {form.lower()} with {first}")
    return Title(f"{form} with {rng.choice([first, first, guest])}", first, f"和{first}的{form_zh}", names, guest=guest)
