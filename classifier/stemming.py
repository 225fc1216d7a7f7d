from functools import lru_cache

import snowballstemmer


@lru_cache(maxsize=100_000)
def english_stem(word: str) -> str:
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
