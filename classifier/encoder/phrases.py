"""Model-written descriptions of each class. A sound near one of them leans towards that class."""

from classifier.taxonomy import labels_in

_PHRASES = {
    "impact": "an impact; a hit; knocking on wood; a door slamming; a thud; hammering; footsteps; "
    "tapping; a click; metal clanging; glass smashing; an object dropped on the floor; clapping",
    "scraping": "scraping; scratching a surface; rubbing; sawing; dragging something; sliding; "
    "brushing; a creaking hinge; a zipper; sanding",
    "rolling": "rolling; a ball rolling; wheels rolling; a cart rolling by; a train on its rails; "
    "a marble rolling on a table; a skateboard rolling; a spinning coin",
    "deformation": "crumpling paper; tearing; crunching; crushing a can; crinkling plastic; "
    "wood cracking and snapping; rustling foil; squashing something",
    "drip": "water dripping; a water drop; drops falling; a dripping tap; raindrops",
    "pour": "pouring water; liquid poured into a glass; filling a cup; a running tap; "
    "water going down a drain",
    "splash": "a splash; water splashing; something falling into water; sloshing water; "
    "waves crashing; stepping in a puddle",
    "ripple": "a stream flowing; a babbling brook; a river; water lapping; bubbling water",
    "explosion": "an explosion; a blast; a gunshot; a cannon; thunder; fireworks",
    "whoosh": "a whoosh; a swish; a sword swinging through the air; a swoosh passing by",
    "wind": "wind blowing; howling wind; a gust of wind; air blowing; wind in the trees",
    "other": "an animal; a dog barking; a cat meowing; birds singing; a farm animal; insects; "
    "a frog; an engine running; a machine; an alarm; a siren; an electronic beep; a bell ringing; "
    "a horn; laughter; coughing; crying; screaming; snoring; a crowd; a monster growling",
    "speech": "speech; a man speaking; a woman speaking; a person talking; a voice saying a word",
    "music": "music; a song; a melody; a drum beat; a piano; a guitar; an orchestra; "
    "a synthesizer playing notes; a musical instrument; a jingle",
}


def phrases_of(name: str) -> list[str]:
    """A class of a user's own dataset is described by its name."""
    if len(labels := labels_in(name)) > 1:
        return [phrase for label in labels for phrase in phrases_of(label)]
    return _PHRASES.get(name, name.replace("_", " ")).split("; ")
