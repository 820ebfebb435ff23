"""NLTK's own WordNet reader, against which ours is checked."""

import io
import warnings
from functools import cache

_LEXICOGRAPHER_FILES = 45


@cache
def open_wordnet(folder):
    """Return NLTK's reader, made to do without the files that Debian's package lacks."""
    import nltk.data
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class Reader(WordNetCorpusReader):
        def open(self, file):
            if file == "lexnames":
                return io.StringIO("".join(f"{n} file{n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))
            return super().open(file)

        def map_wn(self, version="wordnet"):
            return None

    # NLTK reads only below the folders on its path.
    nltk.data.path.append(str(folder))
    with warnings.catch_warnings(action="ignore"):
        return Reader(str(folder), None)
