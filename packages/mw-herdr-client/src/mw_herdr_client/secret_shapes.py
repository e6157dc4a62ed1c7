"""What a secret looks like, as the source of `re.VERBOSE` patterns.

Every repeat is bounded, possessive (`*+`) or atomic (`(?>…)`), so that a search takes linear time on any
text. A group is never possessive, because Python before 3.11.5 matches those wrongly.
"""

# mac-worker stores a line break as a backslash and an `n`, so a word can also start after those.
_WORD_START = r"(?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) )"

# -----BEGIN RSA PRIVATE KEY----- up to its last line, or up to the end of a text that was cut.
_PRIVATE_KEY = r"""
    -----BEGIN [ ] [A-Z ]{0,20} PRIVATE [ ] KEY-----
    (?s: .*? )
    (?: -----END [ ] [A-Z ]{0,20} PRIVATE [ ] KEY----- | $ )
"""
# sk-ant-api03-Zx9…, ghp_16C7e42F…, xoxb-1234…, but not sk-learn-compatible.
_PREFIXED_KEY = r"""
    (?: sk-(?!learn) | [sr]k_(?:live|test)_ | gh[pousr]_ | github_pat_ | glpat- | xox[a-z]- ) [\w-]{8,}+
"""
# AKIAIOSFODNN7EXAMPLE, but not ASIA_PACIFIC_REGION_NAME.
_CLOUD_KEY = r"(?: AKIA | ASIA | AIza ) (?= [\w-]{0,40} \d | [A-Z]{16} | [A-Za-z]{30} ) [\w-]{16,}+"
# hf_a1B2c3D4e5F6g7H8, but not key_bindings_configuration, since names also start in these ways.
_KEY_WITH_A_COMMON_PREFIX = r"""
    (?: hf_ | npm_ | key_ | xai- ) (?= [A-Za-z]{0,29} \d | [A-Za-z]{30} ) [A-Za-z0-9]{16} [\w-]*+
"""
# eyJhbGciOiJIUzI1NiJ9.e30.ZRrHA1JJ
_JSON_WEB_TOKEN = r"eyJ [\w-]{8} [\w.-]*+"

KEY = rf"""
    {_PRIVATE_KEY}
    | {_WORD_START} (?: {_PREFIXED_KEY} | {_CLOUD_KEY} | {_KEY_WITH_A_COMMON_PREFIX} | {_JSON_WEB_TOKEN} )
"""

# api_key, Password, or the end of STRIPE_KEY.
_NAME = r"(?: (?i: (?:api|access|private|secret) [_ -]? key | token | secret | password | passwd ) | _KEY )"
# " or ', with a backslash before it inside a JSON string.
_QUOTE = r"""(?: \\? ["'] )"""
# One character of a value, which ends at a space or a separator and is not one of our own marks.
_VALUE_CHARACTER = r"""(?: (?! \[ (?:token|path) \] | \\["'] ) [^\s"'`,;&] )"""
# a1b2c3d4 is told from the prose in "token: expired" by its digits, and other values by their length.
_LOOKS_RANDOM = r"(?= [A-Za-z_.-]{0,15} [0-9+/=] | [\w.-]{16} )"
# src/app.py, as in "invalid token: src/app.py".
_FILE_NAME = r"[\w-]{1,40} / [\w/-]{1,80} \. [a-z]{1,4} \b"

# API_KEY=abc, but not token=None.
_ASSIGNMENT = rf"{_NAME} = (?! (?i: none | null | true | false ) \b ) {_QUOTE}?"
# token: a1b2c3d4, api_key = a1b2c3d4, --token a1b2c3d4
_LABEL = rf"""
    (?: {_NAME} (?: {_QUOTE}? : [ ]? | [ ] = [ ] ) | -- {_NAME} [ ] ) {_QUOTE}?
    {_LOOKS_RANDOM} (?! {_FILE_NAME} ) (?= {_VALUE_CHARACTER}{{6}} )
"""
# Authorization: Basic abc
_HEADER = rf"(?i: authorization: [ ] (?: bearer | basic | token ) [ ] ) {_QUOTE}?"
# Bearer a1b2, but not the bearer of news.
_BEARER = rf"(?i: bearer ) [ ]{{1,8}} {_QUOTE}? {_LOOKS_RANDOM} (?! {_FILE_NAME} )"

NAMED_VALUE = rf"(?P<name> {_ASSIGNMENT} | {_LABEL} | {_HEADER} | {_BEARER} ) (?> {_VALUE_CHARACTER}+ )"

# password="two words"
QUOTED_VALUE = rf"""
    (?P<name> {_NAME} {_QUOTE}? [ ]? [=:] [ ]? {_QUOTE} )
    (?! [\s,] ) (?> (?: [^"'\\\n] | \\ (?!["']) )+ ) (?= {_QUOTE} )
"""

# In code, a name such as `token` is mostly given a variable, so only a value like Xk3v9Qp2Lm, or hex, counts.
RANDOM_VALUE = r"(?= .* \d ) (?: (?= .* [a-z] ) (?= .* [A-Z] ) [\w+/=!@#%^*~-]{10,} | [0-9a-fA-F-]{24,} )"

# Code may name a key's first line, or have a class such as sk-spinner, with nothing random after it.
BODY_OF_A_KEY = r"^ (?! -----BEGIN ) \S* (?: \d | [A-Za-z]{16} ) | [A-Za-z0-9+/]{40}"

# Twenty letters and digits in a row, as in the shortest real keys.
LONG_RUN = r"(?=[A-Za-z]{0,19}\d)[A-Za-z0-9]{20}"

# The me:pw of https://me:pw@example.test, or a user name so long that it must be a token.
URL_CREDENTIALS = r"""(?<= :// ) (?= [^\s/@]* : | [^\s/@]{16} ) [^\s/?"']+ (?= @ )"""
