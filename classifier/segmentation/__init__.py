"""Find the moments of a long recording: stretches that hold one event.

A first pass over the audio measures its level, from which a scheme plans its windows. A second
pass classifies those windows. Neither keeps more than a minute of samples.
"""
