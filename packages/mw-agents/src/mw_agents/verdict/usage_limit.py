"""Read from an error's words whether the account's usage limit was reached, and when that resets."""

import re
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

# A "rate limit" is left out, since that passes within seconds and says nothing of the account.
_LIMIT = r"(?i)usage.limit|quota|hit your .{0,30}(?<!rate )limit|(?<!rate )limit reached|out of .{0,20}usage"
# Where no reset is named, only these say that the allowance is used up. A context or a disk has a limit too.
_USED_UP = r"""(?ix)
    usage.limit | hit\syour | out\sof\s.{0,20}usage | (?:exceeded|exhausted)\syour
    | ^\W*quota\s(?:exceeded\.|exhausted)
"""
_BRIEF_LIMIT = r"(?i)not your usage limit|per.?min|retry in [\d.]+s"
_LEAD = r"(?ix) (?: try\ again | resets? ) \ "
_EPOCH = r"\|(\d{10})\b"  # Claude AI usage limit reached|1800010800
_SPAN = rf"{_LEAD} (?:in|after) \ ~? ((?: [\d.]+ \ ? [dhms][a-z]* (?:,?\ (?:and\ )?)? )+)"  # after 2h3m4s
# try again at Jan 5th, 2027 3:45 PM; resets 11am (Europe/Lisbon)
_CLOCK = rf"""{_LEAD} (?:(?:at|on)\ )?
    (?: (?P<month>[a-z]{{3}})[a-z]* \ (?P<day>\d\d?)[a-z]* ,? \ (?:(?P<year>\d{{4}}),?\ )? (?:at\ )? )?
    (?P<hour>\d\d?) (?=:|\s?[ap]m) (?::(?P<minute>\d\d))? \s? (?P<half>[ap]m)? (?:\ \((?P<zone>[\w/+-]+)\))?
"""
# will reset at 08-18 10:07:00 UTC; resets at 2027-08-18T10:07:00+08:00
_DATE = rf"""{_LEAD} (?:(?:at|on)\ )? (?P<year>\d{{4}}-)? (?P<day>\d\d-\d\d) [T\ ]
    (?P<time>\d\d:\d\d (?::\d\d)?) (?:\.\d+)? \ ?\(? (?P<utc>Z\b|UTC|GMT)? (?P<offset>[+-]\d\d?(?::?\d\d)?\b)?
"""
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS_IN = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


def is_limit(error: str) -> bool:
    return all(re.search(words, error) for words in (_LIMIT, _USED_UP)) and not re.search(_BRIEF_LIMIT, error)


def reset_time(error: str, now: float) -> float:
    """The second at which the limit resets. It is 0 if the error does not say, or is about no limit."""
    if not re.search(_LIMIT, error):
        return 0
    try:
        if epoch := re.search(_EPOCH, error):
            return int(epoch[1])
        if span := re.search(_SPAN, error):
            parts = re.findall(r"([\d.]+) ?(?!ms|mo)([dhms])", span[1].lower())
            return now + sum(float(count) * _SECONDS_IN[unit] for count, unit in parts) if parts else 0
        if date := re.search(_DATE, error):
            return _dated(date, now)
        return _next_time(clock, now) if (clock := re.search(_CLOCK, error)) else 0
    except (ValueError, LookupError, OSError):  # It is no real date, or the zone is unknown here.
        return 0


def _dated(date: re.Match[str], now: float) -> float:
    """A date without a year may be next year's, and a time without a zone is local."""
    offset = re.sub(r"^([+-])(\d)(?=:|$)", r"\g<1>0\2", date["offset"] or "") or ("Z" if date["utc"] else "")
    year = datetime.fromtimestamp(now).year
    years = [date["year"]] if date["year"] else [f"{year}-", f"{year + 1}-"]
    for each in years:
        when = datetime.fromisoformat(f"{each}{date['day']}T{date['time']}{offset}").timestamp()
        if when > now - 180 * 86_400:
            break
    return when


def _next_time(clock: re.Match[str], now: float) -> float:
    today = datetime.fromtimestamp(now, ZoneInfo(clock["zone"]) if clock["zone"] else None)
    hour = int(clock["hour"])
    if half := clock["half"]:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    when = today.replace(hour=hour, minute=int(clock["minute"] or 0), second=0, microsecond=0)
    if not clock["month"]:  # A time is given without its seconds, so it may have just passed.
        return (when if when > today - timedelta(minutes=5) else when + timedelta(days=1)).timestamp()
    month = _MONTHS.index(clock["month"].lower()) + 1
    year = int(clock["year"] or today.year + (month < today.month))
    return when.replace(year=year, month=month, day=int(clock["day"])).timestamp()


def limit_reason(resets_at: float, now: float) -> str:
    if not resets_at:
        return "usage limit"
    local = time.localtime(resets_at)
    is_today = local[:3] == time.localtime(now)[:3]
    return time.strftime("usage limit until %H:%M" + ("" if is_today else " on %b %d"), local)
