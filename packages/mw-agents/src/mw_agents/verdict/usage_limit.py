"""Read from an error's words whether the account's usage limit was reached, and when that resets."""

import re
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

# A "rate limit" is left out, since that passes within seconds and says nothing of the account.
_LIMIT = r"(?i)usage.limit|quota|hit your .{0,30}(?<!rate )limit|(?<!rate )limit reached|out of .{0,20}usage"
_LEAD = r"(?ix) (?: try\ again | resets? ) \ "
_EPOCH = r"\|(\d{10})\b"  # Claude AI usage limit reached|1800010800
_SPAN = rf"{_LEAD} (?:in|after) \ ~? ((?: [\d.]+ \ ? [dhms][a-z]* (?:,?\ (?:and\ )?)? )+)"  # after 2h3m4s
# try again at Jan 5th, 2027 3:45 PM; resets 11am (Europe/Lisbon)
_CLOCK = rf"""{_LEAD} (?:(?:at|on)\ )?
    (?: (?P<month>[a-z]{{3}})[a-z]* \ (?P<day>\d\d?)[a-z]* ,? \ (?:(?P<year>\d{{4}}),?\ )? (?:at\ )? )?
    (?P<hour>\d\d?) (?=:|\s?[ap]m) (?::(?P<minute>\d\d))? \s? (?P<half>[ap]m)? (?:\ \((?P<zone>[\w/+-]+)\))?
"""
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS_IN = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


def reset_time(error: str, now: float) -> float | None:
    """The second at which the limit resets, 0 if the error does not say, or `None` for any other error."""
    if not re.search(_LIMIT, error):
        return None
    try:
        if epoch := re.search(_EPOCH, error):
            return int(epoch[1])
        if span := re.search(_SPAN, error):
            parts = re.findall(r"([\d.]+) ?(?!ms|mo)([dhms])", span[1].lower())
            return now + sum(float(count) * _SECONDS_IN[unit] for count, unit in parts) if parts else 0
        return _next_time(clock, now) if (clock := re.search(_CLOCK, error)) else 0
    except (ValueError, LookupError, OSError):  # It is no real date, or the zone is unknown here.
        return 0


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
