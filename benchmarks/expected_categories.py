"""The categories that each benchmark class should get. A model labelled them, before tuning."""

SHIPPED = {
    "airplane": "Airplane",
    "breathing": "Breathing",
    "brushing_teeth": "Brushing teeth",
    "can_opening": "Can",
    "car_horn": "Car horn",
    "cat": "Cat",
    "chainsaw": "Chainsaw",
    "chirping_birds": "Songbird",
    "church_bells": "Church bell",
    "clapping": "Applause",
    "clock_alarm": "Alarm clock",
    "clock_tick": "Clock",
    "coughing": "Cough",
    "cow": "Cow",
    "crackling_fire": "Fire",
    "crickets": "Crickets",
    "crow": "Crow",
    "crying_baby": "Baby",
    "dog": "Dog",
    "door_wood_creaks": "Creak",
    "door_wood_knock": "Knock",
    "drinking_sipping": "Drinking",
    "engine": "Engine",
    "fireworks": "Fireworks",
    "footsteps": "Footsteps",
    "frog": "Frog",
    "glass_breaking": "Breaking glass",
    "hand_saw": "Hand saw",
    "helicopter": "Helicopter",
    "hen": "Hen",
    "insects": "Insect",
    "keyboard_typing": "Keyboard",
    "laughing": "Laughter",
    "mouse_click": "Mouse",
    "pig": "Pig",
    "pouring_water": "Pouring",
    "rain": "Rain",
    "rooster": "Rooster",
    "sea_waves": "Waves",
    "sheep": "Sheep",
    "siren": "Siren",
    "sneezing": "Sneeze",
    "snoring": "Snoring",
    "thunderstorm": "Thunder",
    "toilet_flush": "Toilet",
    "train": "Train",
    "vacuum_cleaner": "Vacuum cleaner",
    "washing_machine": "Washing machine",
    "water_drops": "Dripping",
    "wind": "Wind",
}
"""One category for each class of ESC-50."""

DRUMS = {"Kick": {"kick"}, "Snare": {"snare"}, "Hi-hat": {"hihat", "hi-hat"}}
"""An upload is one of these if it has the tags of only one, and is no loop."""
LOOP_TAGS = {"loop", "beat", "drumloop", "drum-loop", "break", "breakbeat", "groove", "rhythm"}

_ANIMALS, _HUMAN = "Animals", "Human sounds and actions"
_OBJECTS, _MACHINES = "Objects / House appliances", "Other mechanisms, engines, machines"
_ELEMENTS = "Natural elements and explosions"
_BROAD = {
    (_ANIMALS,): "cat cow crow dog hen pig rooster sheep",
    (_ANIMALS, "Nature"): "chirping_birds crickets frog insects",
    (_ELEMENTS,): "crackling_fire fireworks water_drops",
    (_ELEMENTS, "Nature"): "rain sea_waves thunderstorm wind",
    (_ELEMENTS, _OBJECTS): "pouring_water toilet_flush",
    (_HUMAN,): "breathing brushing_teeth clapping coughing crying_baby drinking_sipping footsteps "
    "laughing sneezing snoring",
    (_OBJECTS,): "can_opening door_wood_creaks door_wood_knock glass_breaking",
    (_OBJECTS, _MACHINES): "clock_alarm clock_tick hand_saw keyboard_typing mouse_click "
    "vacuum_cleaner washing_machine",
    (_OBJECTS, "Urban"): "church_bells",
    (_MACHINES,): "chainsaw",
    ("Vehicles",): "airplane car_horn helicopter train",
    ("Vehicles", _MACHINES): "engine",
    ("Vehicles", "Urban"): "siren",
}
BROAD = {label: set(names) for names, labels in _BROAD.items() for label in labels.split()}
"""The fitting classes of the Broad Sound Taxonomy."""
BROAD_PARENTS = {"note": "Instrument samples", "loop": "Music"}
"""For `music`, by each file's type."""
