"""What a path looks like, as the source of a `re.VERBOSE` pattern.

Every repeat is bounded, possessive (`*+`) or atomic (`(?>…)`), so that a search takes linear time on any
text. A group is never possessive, because Python before 3.11.5 matches those wrongly.
"""

# ~ or ~dev
_HOME = r"(?: ~ (?: [A-Za-z_] [\w.-]{0,31} )? )"
# /Users/ and its like give a path away even in a URL's query, or in text that is written without spaces.
TOP_FOLDER = r"/ (?: Users|home|root|private|var|tmp|Volumes|Library|opt|srv|mnt|etc|usr ) /"

# Where a path can start. The slashes of and/or, ./run, f(x)/2, **/*.py and <dir>/file start none.
_AT_A_WORD_START = r"(?<! [\w/.~*)\]}%+#@$-] ) (?<! [a-z]> )"
# first\n/srv/a, which is how mac-worker stores a line break.
_AFTER_AN_ESCAPED_BREAK = r"(?<= \\[nrt] )"
# -I/usr/include
_AFTER_A_FLAG = r"(?<= (?<!\w) -[A-Za-z] )"
# \x1b[31m/srv/a, with the escape spelled out.
_AFTER_A_COLOUR = r"(?<= [\[;] \d m ) | (?<= [\[;] \d\d m )"
# The place after the dots of ./tmp/x or ../home/y.
_AFTER_LEADING_DOTS = r"(?<= (?<![\w.]) \. ) | (?<= (?<![\w.]) \.\. )"
# done./Users/dev, @/home/dev and //Users/dev
_BEFORE_A_TOP_FOLDER = rf"""
    (?<! [A-Za-z0-9/] ) (?<! \w_ ) (?! {_AFTER_LEADING_DOTS} ) (?= /? {TOP_FOLDER} ) /??
"""
_START = rf"""(?:
    {_AT_A_WORD_START} | {_AFTER_AN_ESCAPED_BREAK} | {_AFTER_A_FLAG} | {_AFTER_A_COLOUR}
    | {_BEFORE_A_TOP_FOLDER}
)"""

# The (auth) and the [id] of app/(auth)/[id]/page.tsx.
_BRACKETED_FOLDER = r"(?<=/) (?: \( [\w.@-]++ \) | \[{1,2}+ (?! path\] ) [\w.-]++ \]{1,2} )"
# Punctuation belongs to a path only if more of the path follows, unlike the full stop of "See /a/b.py."
_CHARACTER = r"""[.,:!?]*+ [^\s"'`<>()\[\]{};|.,:!?]"""
_NAMES = rf"(?> (?: \\[ ] | {_BRACKETED_FOLDER} | {_CHARACTER} )+ )"
# The second word of ~/Library/Application Support/x, and what follows it.
_AFTER_A_SPACE = rf"[ ] [A-Z] [\w-]*+ / {_NAMES}"
# file://host, or the slashes before the path in sqlite:////srv/a.db and vscode://file/a.
_FILE_SCHEME = r"file:// [\w.-]*+ | (?<=:) // (?: file | / )? (?=/)"
# The slash of /srv comes before a name, unlike those of /* c */ and ✅/❌.
_BEFORE_THE_ROOT = r"(?= / [\w!-)+-~] )"

# /srv/a.py, ~dev/b and file:///c
_BARE_PATH = rf"""
    (?: {_FILE_SCHEME} | {_START} (?: {_HOME} | {_BEFORE_THE_ROOT} ) )
    / (?!/) {_NAMES} (?> (?: {_AFTER_A_SPACE} )* )
"""
# `/opt/x y/z`, which can hold spaces because its closing quote says where it ends.
_QUOTED_PATH = rf"""(?<= (?P<quote> ["'`] ) ) (?<! \w. ) {_HOME}? / [^\s"'`] [^"'`]*+ (?= (?P=quote) )"""
# **/data/x** is a path in Markdown's bold, unlike the globs **/*.py and **/data/**.
_BOLD_PATH = rf"(?<= \*\* ) (?<! [\w/]\*\* ) {_HOME}? / \w [\w./@+-]*+ (?<!/) (?= \*\* (?![\w/]) )"

# https://example.test/home/dev, up to a local path in its query.
_URL = rf"""(?<!file) :// (?! / | file/ ) (?> (?: (?! [=,;] {TOP_FOLDER} ) [^\s"'`<>\\] )* )"""
# </div>
_CLOSING_TAG = r"</ [\w-]++ >"
# /api/users and /v1/messages are a server's routes, and say nothing of this machine.
_ROUTE = rf"""
    (?<! [\w/.~-] ) / (?: api | v1 ) (?=/)
    (?> (?: (?! (?<![A-Za-z0-9]) {TOP_FOLDER} ) [\w/.-] )* )
"""

# What only looks like a path is matched first, as `kept`, so that the search goes on after it.
PATH = rf"(?P<kept> {_URL} | {_CLOSING_TAG} | {_ROUTE} ) | {_QUOTED_PATH} | {_BOLD_PATH} | {_BARE_PATH}"

# `PATH` is slow to compile. Text without one of these has only slashes like that of src/app.py.
SIGN_OF_A_PATH = r"(?<![A-Za-z0-9]) / | ~ | (?: \\[nrt] | -[A-Za-z] | \d m ) /"
