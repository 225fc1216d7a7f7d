"""Model-written queries for `benchmarks.relevance`, fixed before any tuning."""

# For each class of ESC-50: single words for it; and, after the bar, the words of a title or tag
# that make a sound from another folder, or a moment of it, a right answer too.
_CLASSES = """
airplane: airplane jet aircraft | airplane airliner
breathing: breathing breath panting | breath breathing
brushing_teeth: toothbrush toothbrushing brushing | toothbrush
can_opening: soda can cola | soda
car_horn: honk honking klaxon | honk
cat: cat meow kitten | cat meow
chainsaw: chainsaw chainsaws lumberjack | chainsaw
chirping_birds: birdsong chirping tweet | bird birds birdsong
church_bells: bells tolling belfry | church-bell church-bells
clapping: applause clapping ovation | applause clap claps clapping handclap
clock_alarm: alarm alarmclock wakeup | alarm
clock_tick: ticking clock ticktock | clock ticking
coughing: cough coughing hacking | cough
cow: cow moo cattle | cow
crackling_fire: fire campfire crackling | fire campfire fireplace
crickets: crickets cricket cicadas | crickets cicadas insects
crow: crow caw raven | crow
crying_baby: baby crying infant | baby
dog: dog woof barking | dog dogs bark barks barking
door_wood_creaks: creak squeak hinge | creak creaks creaking
door_wood_knock: knock knocking rapping | knock
drinking_sipping: drinking gulp slurp | drinking
engine: engine motor idling | engine
fireworks: fireworks firecracker pyrotechnics | firecracker fireworks
footsteps: footsteps walking steps | footstep footsteps
frog: frog croaking ribbit | frog frogs
glass_breaking: shatter smash glass | glass
hand_saw: sawing handsaw hacksaw | sawing
helicopter: helicopter chopper rotor | helicopter
hen: hen cluck chicken | hen
insects: fly bee mosquito | bee bees
keyboard_typing: typing keyboard keystrokes | typing
laughing: laughter giggle haha | laugh giggle
mouse_click: click mouse clicking | click
pig: pig oink hog | pig
pouring_water: pouring pour filling | pouring tap
rain: rain downpour drizzle | rain
rooster: rooster cockerel crowing | rooster
sea_waves: waves ocean surf | waves ocean surf
sheep: sheep baa bleating | sheep
siren: siren ambulance police | siren
sneezing: sneeze achoo sneezing | sneeze
snoring: snore snoring sleeping | snore
thunderstorm: thunder lightning thunderclap | thunder
toilet_flush: toilet flush lavatory | flush
train: train railway locomotive | train metro
vacuum_cleaner: vacuum hoover vacuuming | vacuum
washing_machine: laundry washer washing | laundry drying
water_drops: drip droplets dripping | drip drips dripping water-drop
wind: wind gale breeze | wind
"""
_ROWS = [line.replace(":", "|").split("|") for line in _CLASSES.strip().splitlines()]
WORDS = {label: words.split() for label, words, _ in _ROWS}
ALSO_RIGHT = {label: set(words.split()) for label, _, words in _ROWS}

# What is wanted and its classes; then what is not, and its class, under which the row is reported.
EXCLUSIONS = [
    ("birds", "chirping_birds hen rooster", "crows", "crow"),
    ("birds", "chirping_birds crow hen", "roosters", "rooster"),
    ("rain", "rain", "thunder", "thunderstorm"),
    ("storm", "rain wind", "thunder", "thunderstorm"),
    ("chicken", "hen", "rooster", "rooster"),
    ("poultry", "rooster", "hens", "hen"),
    ("farm animals", "cow hen pig rooster", "sheep", "sheep"),
    ("farm animals", "cow hen rooster sheep", "pigs", "pig"),
    ("livestock", "pig sheep", "cows", "cow"),
    ("pets", "cat", "dogs", "dog"),
    ("pets", "dog", "cats", "cat"),
    ("door", "door_wood_creaks", "knocking", "door_wood_knock"),
    ("door", "door_wood_knock", "creaking", "door_wood_creaks"),
    ("clock", "clock_tick", "alarm", "clock_alarm"),
    ("clock", "clock_alarm", "ticking", "clock_tick"),
    ("saw", "hand_saw", "chainsaw", "chainsaw"),
    ("aircraft", "airplane", "helicopter", "helicopter"),
    ("aircraft", "helicopter", "airplane", "airplane"),
    ("water", "pouring_water sea_waves rain toilet_flush", "dripping", "water_drops"),
    ("water", "water_drops sea_waves rain toilet_flush", "pouring", "pouring_water"),
    ("water", "water_drops pouring_water rain toilet_flush", "waves", "sea_waves"),
    ("insects", "insects", "crickets", "crickets"),
    ("sick person", "coughing", "sneezing", "sneezing"),
    ("sick person", "sneezing", "coughing", "coughing"),
    ("breathing", "breathing", "snoring", "snoring"),
    ("computer", "mouse_click", "typing", "keyboard_typing"),
    ("car", "engine", "horn", "car_horn"),
    ("night animals", "crickets", "frogs", "frog"),
]
NEGATIONS = ["{} -{}", "{} without {}", "{} no {}", "{} but not {}", "{} NOT {}", "{} except {}"]

HALF_WORDS = {
    "airplane": "airpl",
    "breathing": "breathi",
    "brushing_teeth": "brushing tee",
    "car_horn": "car hor",
    "chainsaw": "chainsa",
    "church_bells": "church bel",
    "clapping": "applau",
    "clock_alarm": "alarm clo",
    "coughing": "coug",
    "crickets": "crick",
    "crying_baby": "baby cr",
    "dog": "dog bar",
    "door_wood_knock": "door kno",
    "fireworks": "firewo",
    "footsteps": "footst",
    "glass_breaking": "glass brea",
    "helicopter": "helico",
    "keyboard_typing": "keyboard typ",
    "laughing": "laug",
    "rooster": "roos",
    "sea_waves": "sea wav",
    "sneezing": "snee",
    "snoring": "snori",
    "thunderstorm": "thund",
    "toilet_flush": "toilet flu",
    "vacuum_cleaner": "vacu",
}
TYPOS = {
    "airplane": "airplaen",
    "breathing": "heavy brething",
    "cat": "cat meowng",
    "chainsaw": "chansaw",
    "chirping_birds": "birds chriping in a garden",
    "church_bells": "chruch bells",
    "clapping": "aplause",
    "coughing": "a man couhging",
    "cow": "cattel",
    "crackling_fire": "campfier",
    "crickets": "crikets",
    "crying_baby": "bayb crying",
    "dog": "dog barkign",
    "engine": "engnie",
    "fireworks": "firewroks",
    "footsteps": "fotsteps",
    "frog": "frogs croacking in a pond",
    "helicopter": "helicoptor",
    "keyboard_typing": "tpying on a keybaord",
    "laughing": "laugther",
    "rain": "heavy rian on a roof",
    "rooster": "roostr",
    "sea_waves": "ocaen waves",
    "siren": "ambulence",
    "snoring": "snorring",
    "thunderstorm": "thudner",
    "toilet_flush": "toilett",
    "train": "locomotve",
    "vacuum_cleaner": "vaccum",
    "washing_machine": "washign machine",
}

# As far as its text tells, the mixed library has none of these sounds. A few titles have the words.
_ABSENT = """
accordion, bagpipes, banjo, harpsichord, didgeridoo, tuba, theremin, xylophone, kazoo, yodeling,
elephant, whale song, lion roaring, wolf howling, donkey braying, monkey, dolphin, rattlesnake,
bat, turkey gobbling, horse galloping, telephone dial tone, cash register, typewriter bell,
photocopier, microwave oven, kettle whistling, popcorn, blender, hair dryer, electric shaver,
zipper, scissors, camera shutter, dice, shuffling cards, bowling, tennis, basketball, ice skating,
skateboard, bicycle bell, motorboat, submarine sonar, rocket launch, jackhammer, welding,
sword fight, bow and arrow, whip, heartbeat, hiccup, burp, yawn, kiss, gargling, auctioneer,
football stadium, morse code, geiger counter, modem, volcano, avalanche, earthquake, 77 bpm,
Margaret Okafor, Johansson, Priya Natarajan, Kowalczyk, DSC00417, ZOOM9981, asdfghjkl, qwrtzp,
blorptastic, xyzzy plugh, lorem ipsum, quarterly tax return, philosophy, tomorrow, democracy
"""
ABSENT_SOUNDS = [each.strip() for each in _ABSENT.split(",")]
