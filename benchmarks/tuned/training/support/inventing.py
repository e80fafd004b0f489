"""Made-up names, emails, items, addresses, numbers and carriers."""

from dataclasses import dataclass
from random import Random
from string import ascii_uppercase

_FIRST_NAMES = """Aaron Abby Ada Adele Ahmed Aiko Alan Alba Alice Amara Amir Ana Andre Anika Anton Aria Arjun Asha
Astrid Axel Basil Bea Ben Bianca Bo Boris Bruno Caleb Cara Carlos Carmen Cecil Chen Chloe Clara Colin Cyrus Daisy Dana
Dario David Deepa Diego Dina Dora Dylan Edith Eli Elena Elsa Emil Emma Enzo Erin Esme Ethan Eva Ezra Farah Felix Fern
Finn Fiona Flora Frank Freya Gail Gemma George Gita Goran Grace Greta Gus Hana Hank Harriet Hassan Hazel Heidi Henry
Hiro Hugo Ian Ida Igor Imani Ines Ingrid Iris Isaac Ivan Ivy Jack Jade Jamal Jasper Jin Joel Jonas Jorge Joy Julia Kai
Kamal Karen Keiko Kenji Kira Kofi Lars Laura Layla Lena Leo Liam Lily Lin Lola Luca Lucy Mabel Malik Marco Maria Mateo
Maya Mei Mia Milo Mina Nadia Naomi Ned Nell Nico Nina Noah Nora Odile Olga Olive Omar Oscar Otto Owen Pablo Paula
Pedro Petra Pia Ping Priya Quentin Quinn Rafael Rania Ravi Rex Rhea Rita Rohan Rosa Ruby Ruth Sana Sara Sean Selma
Simon Sofia Sven Tara Tariq Tess Theo Tina Tom Ugo Uma Ursula Vera Victor Viola Wade Wanda Wei Wendy Will Xavier Xin
Yara Yuki Yusuf Zack Zara Zoe"""
_SURNAMES = """Sample Example Demo Tester Mock Dummy Placeholder Specimen Stub Fixture Template Testcase Prototype
Filler Mockup Standin Sandbox Draft Trial Lorem Ipsum Foobar Testwell Sampleton Fakename Pretend"""
_HANDLES = """acorn amber aspen badger basalt birch blue breeze cedar cinder cloud cobalt comet coral crane delta dune
echo ember falcon fjord fox frost gecko glade green heron home indigo inbox jazz kelp kiwi koala lark lemon lotus lynx
mail mango maple mint moon moss nova ocean onyx orbit otter panda pebble pine pixel plum quartz rain raven reef river
robin rust sage shop sky slate snow solar spark star stone sun tango tiger topaz tulip velvet violet wave wolf wren"""
_STREETS = """Abbey Acacia Alder Anchor Apple Ash Baker Barley Bay Beacon Beech Bell Birch Bramble Bridge Brook Canal
Castle Cedar Chapel Cherry Chestnut Church Cliff Clover College Copper Dock Dove Eagle Elm Fern Ferry Field Forest
Forge Fountain Garden Glen Granite Harbour Hawthorn Heather High Hill Holly Juniper King Lake Lantern Larch Laurel
Linden Main Maple Market Meadow Mill Mulberry North Oak Ocean Orchard Park Pear Pine Pond Poplar Quarry Queen Ridge
River Rose Rowan School Shore Spring Spruce Station Summit Sunset Sycamore Tower Union Valley Vine Walnut Water Willow
Windmill Yew"""
_ROADS = (
    "Street Road Lane Avenue Street Road Way Drive Close Court Place Row Terrace Square Crescent Boulevard St Rd Ave"
)
_TOWN_ENDS = "ton ford ville field bury port dale wick haven mouth stead borough wood side"
_CARRIER_STARTS = """Swift Rapid Blue Red North Arrow Falcon Zip Kite Comet Metro Polar Sun Quick Pigeon Turtle Nimbus
Atlas Hare Pronto Beeline Cobalt Delta Echo Fleet Gull Hop Jet Lynx Maple Nova Orbit Pony Rocket Snail Trusty Vista"""
_CARRIER_ENDS = "Post|Ship|Box|line|way|Go|Parcel| Express| Freight| Couriers| Logistics| Mail| Cargo| Post| Delivery"
_ITEMS = """Desk lamp:台灯|Umbrella:雨伞|Electric kettle:电热水壶|Toaster:烤面包机|Blender:搅拌机|Coffee grinder:磨豆机
Rice cooker:电饭煲|Frying pan:煎锅|Chef knife:厨刀|Cutting board:砧板|Ceramic mug:马克杯|Teapot:茶壶|Water bottle:水瓶
Lunch box:饭盒|Salad bowl:沙拉碗|Dinner plates:餐盘|Wine glasses:酒杯|Kitchen scale:厨房秤|Cotton apron:围裙|Wok:炒锅
Microwave:微波炉|Air fryer:空气炸锅|Juicer:榨汁机|Thermos:保温杯|Baking tray:烤盘|Egg whisk:打蛋器|Soup ladle:汤勺
Cheese grater:刨丝器|Corkscrew:开瓶器|Chopsticks:筷子|Spice rack:调料架|Coffee maker:咖啡机|Stand mixer:厨师机
Office chair:办公椅|Standing desk:升降桌|Bookshelf:书架|Coffee table:茶几|Bar stool:吧台凳|Wall mirror:镜子|Sofa:沙发
Wool rug:地毯|Wall clock:挂钟|Glass vase:花瓶|Scented candle:香薰蜡烛|Photo frame:相框|Blackout curtains:窗帘
Foam pillow:枕头|Fleece blanket:毯子|Duvet:被子|Mattress:床垫|Bed sheets:床单|Bath towel:浴巾|Seat cushion:坐垫
Laundry basket:洗衣篮|Steam iron:熨斗|Vacuum cleaner:吸尘器|Floor mop:拖把|Broom:扫帚|Coat hangers:衣架|Doormat:门垫
Table fan:电风扇|Space heater:取暖器|Humidifier:加湿器|Air purifier:空气净化器|Step ladder:梯子|Wardrobe:衣柜
Wireless mouse:鼠标|Mechanical keyboard:键盘|Computer monitor:显示器|Laptop stand:电脑支架|Webcam:摄像头
Tablet:平板电脑|Headphones:耳机|Bluetooth speaker:蓝牙音箱|USB cable:数据线|Phone charger:充电器|Power bank:充电宝
Phone case:手机壳|Laser printer:打印机|Photo scanner:扫描仪|Wifi router:路由器|Hard drive:硬盘|Memory card:存储卡
Microphone:麦克风|Digital camera:相机|Camera tripod:三脚架|Zoom lens:镜头|Mini projector:投影仪|Smart watch:智能手表
Pocket radio:收音机|Game controller:游戏手柄|Camera drone:无人机|Record player:唱片机|Calculator:计算器
Travel adapter:转换插头|Laptop:笔记本电脑|Fountain pen:钢笔|Lined notebook:记事本|Stapler:订书机|Scissors:剪刀
Coloured pencils:彩色铅笔|Wall calendar:挂历|Whiteboard:白板|Paper shredder:碎纸机|Sketchbook:素描本|Wooden easel:画架
Crayons:蜡笔|Desk globe:地球仪|Cookbook:食谱|Dictionary:词典|World map:世界地图|Film poster:海报|Mystery novel:小说
Photo album:相册|Envelopes:信封|Steel ruler:尺子|Rain jacket:防雨夹克|Winter coat:大衣|Wool scarf:围巾
Leather gloves:手套|Straw hat:草帽|Baseball cap:棒球帽|Jeans:牛仔裤|Running shoes:跑鞋|Hiking boots:登山靴
Beach sandals:凉鞋|Slippers:拖鞋|Wool socks:袜子|Linen shirt:衬衫|Hoodie:连帽衫|Knitted sweater:毛衣
Summer dress:连衣裙|Pleated skirt:百褶裙|Leather belt:皮带|Silk tie:领带|Pyjamas:睡衣|Bathrobe:浴袍|Swimsuit:泳衣
Sunglasses:太阳镜|Leather wallet:钱包|Canvas backpack:背包|Cabin suitcase:行李箱|Handbag:手提包|Silver necklace:项链
Charm bracelet:手链|Pearl earrings:耳环|Gold ring:戒指|Briefcase:公文包|Cycling shorts:骑行短裤|Yoga mat:瑜伽垫
Dumbbells:哑铃|Skipping rope:跳绳|Tennis racket:网球拍|Football:足球|Basketball:篮球|Bike helmet:头盔|Bike pump:打气筒
Bike lock:车锁|Skateboard:滑板|Kick scooter:滑板车|Roller skates:轮滑鞋|Swimming goggles:泳镜|Camping tent:帐篷
Sleeping bag:睡袋|Camping stove:野营炉|Hammock:吊床|Lantern:提灯|Flashlight:手电筒|Compass:指南针|Binoculars:双筒望远镜
Fishing rod:鱼竿|Kayak paddle:船桨|Treadmill:跑步机|Kettlebell:壶铃|Frisbee:飞盘|Snorkel:呼吸管|Garden hose:水管
Watering can:洒水壶|Plant pot:花盆|Garden spade:铁锹|Leaf rake:耙子|Lawn mower:割草机|Bird feeder:喂鸟器
Charcoal grill:烧烤架|Garden bench:长椅|Wheelbarrow:手推车|Cordless drill:电钻|Claw hammer:锤子|Screwdriver:螺丝刀
Socket wrench:扳手|Hand saw:手锯|Pliers:钳子|Toolbox:工具箱|Tape measure:卷尺|Light bulbs:灯泡|Batteries:电池
Doorbell:门铃|Smoke alarm:烟雾报警器|Thermometer:温度计|Electric toothbrush:电动牙刷|Hair dryer:吹风机|Razor:剃须刀
Shampoo:洗发水|Perfume:香水|Hand cream:护手霜|Lipstick:口红|Wooden comb:梳子|Sunscreen:防晒霜|First aid kit:急救包
Acoustic guitar:吉他|Ukulele:尤克里里|Violin:小提琴|Harmonica:口琴|Bamboo flute:笛子|Hand drum:手鼓|Metronome:节拍器
Chess set:国际象棋|Jigsaw puzzle:拼图|Board game:桌游|Teddy bear:泰迪熊|Stunt kite:风筝|Toy train:玩具火车
Rag doll:布娃娃|Building blocks:积木|Baby stroller:婴儿车|Microscope:显微镜|Telescope:天文望远镜|Dog leash:狗绳
Cat bed:猫窝|Fish tank:鱼缸|Pet collar:宠物项圈|Sewing machine:缝纫机|Green tea:绿茶|Coffee beans:咖啡豆
Olive oil:橄榄油"""
_VAGUE_NOUNS = "set kit machine maker bank can measure player cleaner drive"  # nobody calls an item by these alone
_QUALITIES = "Blue:蓝色|Red:红色|Black:黑色|White:白色|Grey:灰色|Large:大号|Small:小号|Deluxe:豪华款|Classic:经典款"


@dataclass(frozen=True)
class Item:
    """A product: its name in the data, its one-word name, and its Chinese name."""

    name: str
    noun: str
    chinese: str

    @property
    def plural(self) -> bool:
        return self.noun.endswith("s") and not self.noun.endswith(("ss", "thermos"))

    def resembles(self, other: "Item") -> bool:
        """Whether a loose name for one could be taken for the other."""
        return self.noun in other.name.lower() or other.noun in self.name.lower()


def _word(rng: Random, words: str) -> str:
    return rng.choice(words.split())


def _digits(rng: Random, length: int) -> int:
    return rng.randrange(10 ** (length - 1), 10**length)


def item(rng: Random) -> Item:
    name, chinese = rng.choice(_ITEMS.replace("\n", "|").split("|")).split(":")
    last = name.split()[-1].lower()
    noun = name.lower() if last in _VAGUE_NOUNS.split() else last
    if rng.random() < 0.15 and name[1].islower():
        quality, prefix = rng.choice(_QUALITIES.split("|")).split(":")
        name, chinese = f"{quality} {name.lower()}", rng.choice([prefix, ""]) + chinese
    return Item(name, noun, chinese)


def first_name(rng: Random) -> str:
    return _word(rng, _FIRST_NAMES)


def surname(rng: Random) -> str:
    return _word(rng, _SURNAMES)


def email(rng: Random, name: str) -> str:
    """An email that may hold a piece of the name, but does not follow from it."""
    first, last = name.lower().split()
    one, two, number = _word(rng, _HANDLES), _word(rng, _HANDLES), rng.randint(2, 99)
    unrelated = f"{one}{number} {one}.{two} {one}{two} {one}_{two}{number} {one}"
    related = f"{first}{number} {first}.{one} {first[0]}{last}{number} {first[0]}{last[0]}{number} {one}.{last}"
    return f"{_word(rng, f'{unrelated} {related}')}@example.{_word(rng, 'com com org net')}"


def address(rng: Random) -> str:
    street = f"{_digits(rng, rng.choice([1, 2, 2, 2, 3]))} {_word(rng, _STREETS)} {_word(rng, _ROADS)}"
    town = _word(rng, _STREETS) + _word(rng, _TOWN_ENDS)
    flat = f"{_word(rng, 'Flat Apt Unit Suite')} {rng.randint(1, 40)}{rng.choice(['', '', 'A', 'B'])}"
    forms = [f"{street}, {town}", street, f"{flat}, {street}, {town}", f"{street}, {town} {_digits(rng, 5)}"]
    return rng.choices(forms, [6, 2, 1, 1])[0]


def chinese_address(rng: Random) -> str:
    town, road = _word(rng, "青川 云山 临湖 东江 南岭 安平 白沙"), _word(rng, "花园 人民 长春 和平 建设 银杏 朝阳 学院")
    return f"{town}市{road}{rng.choice('路街巷')}{rng.randint(1, 300)}号"


def order_id(rng: Random) -> str:
    return f"{rng.choice(ascii_uppercase)}{_digits(rng, rng.choice([3, 4, 4, 4, 4, 5]))}"


def tracking_number(rng: Random) -> str:
    letters = "".join(rng.choices(ascii_uppercase, k=rng.choice([2, 2, 3])))
    start = rng.choice([letters, letters, letters, "TRK", "PKG"]) + rng.choice(["", "", "-"])
    return f"{start}{_digits(rng, rng.randint(3, 7))}{rng.choice(['', '', '', '', letters[::-1]])}"


def carrier(rng: Random) -> str:
    return _word(rng, _CARRIER_STARTS) + rng.choice(_CARRIER_ENDS.split("|"))


def price(rng: Random, low: int, high: int) -> float:
    """A total from `low` up to, but not including, `high`."""
    return round(
        rng.randrange(low, high) + rng.choice([0.0, 0.0, 0.0, 0.5, 0.5, 0.9, 0.99, 0.25, rng.random() * 0.99]), 2
    )
