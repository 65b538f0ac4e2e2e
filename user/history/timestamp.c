// SPDX-License-Identifier: MIT
/* A date is a row of pieces in any order: a day, a time of day, a year and a zone. */
#include <ctype.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "history/settings.h"
#include "history/timestamp.h"

#define MAX_TEXT 128
#define MIN_BARE_SECONDS 100000000	/* a smaller number is a duration that lacks its unit */
#define MAX_SECONDS INT64_C(7258118400) /* the year 2200 */
#define SECOND ((int64_t)NS_PER_SEC)
#define DAY_SECONDS 86400

enum piece {
	HAS_DAY = 1 << 0,
	HAS_YEAR = 1 << 1,
	HAS_TIME = 1 << 2,
	HAS_ZONE = 1 << 3,
	HAS_WEEKDAY = 1 << 4,
};

struct date {
	unsigned int has;
	struct tm fields;
	int weekday, days_ago;
	long utc_offset;
	uint64_t fraction_ns;
};

/* Longer forms come first. */
static const struct {
	const char *format;
	unsigned int gives;
} forms[] = {
	{ "%Y-%m-%d", HAS_DAY | HAS_YEAR },
	{ "%Y/%m/%d", HAS_DAY | HAS_YEAR },
	{ "%I:%M:%S %p", HAS_TIME },
	{ "%I:%M %p", HAS_TIME },
	{ "%I %p", HAS_TIME },
	{ "%H:%M:%S", HAS_TIME },
	{ "%H:%M", HAS_TIME },
	{ "%b %d", HAS_DAY },
	{ "%d %b", HAS_DAY },
	{ "%a", HAS_WEEKDAY },
	{ "%Y", HAS_YEAR },
};

static const char *scan_form(const char *text, size_t form, struct date *date)
{
	unsigned int gives = forms[form].gives;
	struct tm seen = { 0 };
	uint64_t whole;
	const char *end = date->has & gives ? NULL : strptime(text, forms[form].format, &seen);

	if (!end || isdigit((unsigned char)*end) || ((gives & HAS_YEAR) && seen.tm_year < 0))
		return NULL;
	if (gives & HAS_YEAR)
		date->fields.tm_year = seen.tm_year;
	if (gives & HAS_DAY) {
		date->fields.tm_mon = seen.tm_mon;
		date->fields.tm_mday = seen.tm_mday;
	}
	if (gives & HAS_WEEKDAY)
		date->weekday = seen.tm_wday;
	if (gives & HAS_TIME) {
		date->fields.tm_hour = seen.tm_hour;
		date->fields.tm_min = seen.tm_min;
		date->fields.tm_sec = seen.tm_sec;
	}
	if (*end == '.' && strcmp(forms[form].format, "%H:%M:%S") == 0)
		end = units_scan_decimal(end, &whole, &date->fraction_ns);
	date->has |= end ? gives : 0;
	return end && (gives & HAS_DAY) && *end == 'T' && isdigit((unsigned char)end[1]) ? end + 1 :
											   end;
}

static const char *scan_word(const char *text, const char *word)
{
	size_t length = strlen(word);

	return length && strncasecmp(text, word, length) == 0 &&
			       !isalpha((unsigned char)text[length]) ?
		       text + length :
		       NULL;
}

/* The names of the local zone are taken too, since date(1) prints them. */
static const char *scan_zone(const char *text, struct date *date)
{
	const char *end = scan_word(text, "UTC") ?: scan_word(text, "GMT") ?: scan_word(text, "Z");
	struct tm seen = { 0 };

	if (date->has & HAS_ZONE)
		return NULL;
	if (!end && (*text == '+' || *text == '-') && (date->has & HAS_TIME))
		end = strptime(text, "%z", &seen);
	if (end) {
		date->has |= HAS_ZONE;
		date->utc_offset = seen.tm_gmtoff;
		return end;
	}
	for (int summer = 0; summer < 2 && !end; summer++)
		if ((end = scan_word(text, tzname[summer])))
			date->fields.tm_isdst = summer;
	return end;
}

static const char *scan_piece(const char *text, struct date *date)
{
	const char *end = scan_word(text, "at") ?: scan_zone(text, date);

	if (!end && !(date->has & (HAS_DAY | HAS_YEAR)) && date->days_ago < 0) {
		if ((end = scan_word(text, "today")))
			date->days_ago = 0;
		else if ((end = scan_word(text, "yesterday")))
			date->days_ago = 1;
	}
	if (!end && !(date->has & HAS_TIME)) {
		if ((end = scan_word(text, "noon")))
			date->fields.tm_hour = 12;
		else
			end = scan_word(text, "midnight");
		date->has |= end ? HAS_TIME : 0;
	}
	for (size_t i = 0; !end && i < ARRAY_SIZE(forms); i++)
		end = scan_form(text, i, date);
	return end;
}

static bool scan_date(const char *text, struct date *date)
{
	*date = (struct date){ .days_ago = -1, .fields.tm_isdst = -1 };
	while (text && *(text += strspn(text, ", \t")))
		text = scan_piece(text, date);
	if (!text || (date->has & (HAS_DAY | HAS_YEAR)) == HAS_YEAR)
		return false;
	if (date->days_ago >= 0)
		return !(date->has & (HAS_DAY | HAS_WEEKDAY));
	return date->has & (HAS_DAY | HAS_TIME | HAS_WEEKDAY);
}

static struct tm fields_at(const struct date *date, time_t seconds)
{
	struct tm fields = { 0 };

	if (!(date->has & HAS_ZONE))
		return *localtime_r(&seconds, &fields);
	seconds += date->utc_offset;
	return *gmtime_r(&seconds, &fields);
}

/*
 * How many moments have these fields, which it puts in @seconds: none for February 30 or in the
 * hour that summer time skips, two in the hour that it repeats.
 */
static int resolve(const struct date *date, const struct tm *wanted, time_t *seconds)
{
	struct tm copy = *wanted;
	time_t as_utc = timegm(&copy);
	int count = 0;

	*seconds = as_utc;
	for (int side = -1; side <= 1; side += 2) {
		long offset = date->has & HAS_ZONE ?
				      date->utc_offset :
				      fields_at(date, as_utc + side * DAY_SECONDS).tm_gmtoff;
		struct tm got = fields_at(date, as_utc - offset);

		if (got.tm_mday != wanted->tm_mday || got.tm_hour != wanted->tm_hour ||
		    got.tm_min != wanted->tm_min || (count && *seconds == as_utc - offset) ||
		    (!(date->has & HAS_ZONE) && date->fields.tm_isdst >= 0 &&
		     got.tm_isdst != date->fields.tm_isdst))
			continue;
		*seconds = as_utc - offset;
		count++;
	}
	return count;
}

/* The date's fields, completed from the day that lies @shift days from @anchor. */
static struct tm on_day(const struct date *date, struct tm anchor, int shift)
{
	anchor.tm_mday += shift;
	timegm(&anchor);
	anchor.tm_hour = date->fields.tm_hour;
	anchor.tm_min = date->fields.tm_min;
	anchor.tm_sec = date->fields.tm_sec;
	return anchor;
}

static time_t civil_seconds(struct tm fields)
{
	return timegm(&fields);
}

/* What is left unsaid is taken from the latest day that fits. */
static struct tm complete(const struct date *date, int64_t now, int64_t after)
{
	struct tm today = fields_at(date, now / SECOND), fields = date->fields;

	if (date->has & HAS_YEAR)
		return fields;
	if (date->has & HAS_DAY) {
		fields.tm_year = today.tm_year;
		fields.tm_year -= civil_seconds(fields) > civil_seconds(today) + DAY_SECONDS;
		return fields;
	}
	if (date->days_ago >= 0)
		return on_day(date, today, -date->days_ago);
	if (date->has & HAS_WEEKDAY) {
		int shift = -((today.tm_wday - date->weekday + 7) % 7);

		fields = on_day(date, today, shift);
		return on_day(date, today,
			      shift - 7 * (civil_seconds(fields) > civil_seconds(today)));
	}
	if (after) {
		struct tm first = fields_at(date, after / SECOND);

		return on_day(date, first,
			      civil_seconds(on_day(date, first, 0)) < civil_seconds(first));
	}
	return on_day(date, today, -(civil_seconds(on_day(date, today, 0)) > civil_seconds(today)));
}

static int from_seconds(const char *text, int64_t seconds, uint64_t fraction_ns, int64_t *moment,
			struct coretally_error *err)
{
	if (seconds < -DAY_SECONDS || seconds > MAX_SECONDS)
		return error_input(err, "'%s' is not between 1970 and 2200", text);
	*moment = seconds < 0 ? 0 : seconds * SECOND + (int64_t)fraction_ns;
	return 0;
}

static int parse_date(const char *text, int64_t now, int64_t after, int64_t *moment,
		      struct coretally_error *err)
{
	struct date date;
	struct tm fields;
	time_t seconds;

	tzset();
	if (!scan_date(text, &date))
		return error_hint(
			err, error_input(err, "cannot tell what time '%s' is", text),
			"write it like 10m, '2 hours ago', 03:00, 'yesterday 23:30' or '2026-12-25 03:00'");
	fields = complete(&date, now, after);
	switch (resolve(&date, &fields, &seconds)) {
	case 0:
		return error_input(err, "there is no '%s' on this calendar and clock", text);
	case 1:
		return from_seconds(text, seconds, date.fraction_ns, moment, err);
	default:
		return error_hint(err,
				  error_input(err, "'%s' came twice, as summer time ended", text),
				  "add the offset from UTC, as in '02:30 +02:00'");
	}
}

/* "10m", "-10m", "now-10m", "10 min ago", "last 10m". It cuts up @text. */
static bool parse_ago(char *text, uint64_t *ago_ns)
{
	size_t length = strlen(text);

	if (length > 3 && strcasecmp(text + length - 3, "ago") == 0)
		text[length - 3] = '\0';
	text = (char *)(scan_word(text, "now") ?: scan_word(text, "last") ?: text);
	text += strspn(text, " ");
	return units_parse_duration(text + (*text == '-'), ago_ns, NULL) == 0;
}

int timestamp_parse(const char *typed, int64_t now, int64_t after, int64_t *moment,
		    struct coretally_error *err)
{
	static const char space[] = " \t\r\n";
	char text[MAX_TEXT] = "", scrap[MAX_TEXT] = "";
	uint64_t number, fraction_ns;
	size_t length;
	const char *end;

	typed += strspn(typed, space);
	for (length = strlen(typed); length && strchr(space, typed[length - 1]);)
		length--;
	if (length >= MAX_TEXT)
		return error_input(err, "a time has at most %d characters", MAX_TEXT - 1);
	for (size_t i = 0; i < length; i++)
		text[i] = scrap[i] = typed[i] == 't' && i && isdigit((unsigned char)typed[i - 1]) ?
					     'T' :
					     typed[i];

	end = units_scan_decimal(text + (*text == '@'), &number, &fraction_ns);
	if (end && !*end && (*text == '@' || number >= MIN_BARE_SECONDS))
		return from_seconds(text, number > MAX_SECONDS ? INT64_MAX : (int64_t)number,
				    fraction_ns, moment, err);
	number = 0;
	if (strcasecmp(text, "now") != 0 && !parse_ago(scrap, &number))
		return parse_date(text, now, after, moment, err);
	*moment = number < (uint64_t)now ? now - (int64_t)number : 0;
	return 0;
}

struct timestamp_text timestamp_format(int64_t moment)
{
	time_t seconds = moment / SECOND;
	struct timestamp_text out = { "" };
	struct tm fields;

	if (localtime_r(&seconds, &fields))
		strftime(out.text, sizeof(out.text), "%F %T", &fields);
	return out;
}
