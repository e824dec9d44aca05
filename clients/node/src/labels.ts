import { InvalidError } from './errors.js';
import type { KeySettings } from './messages.js';
import { show } from './values.js';

const DATE_DIGITS: Record<string, number> = { year: 4, month: 6, day: 8 };
const DATE_FIELDS: Record<string, [start: number, end: number]> = { '{yyyy}': [0, 4], '{mm}': [4, 6], '{dd}': [6, 8] };
const FORMAT_PART = /\{\{|\}\}|\{[^{}]*\}|[{}]/g;
const NUMBER_FIELD = /^\{n(?::0?([1-9]|1\d))?\}$/;

/** Returns an ID in a key's format. It copies digits, and never reads them as a date. */
export function labelOf(id: bigint, { format, period, digits = 0 }: KeySettings): string {
  if (!format) throw new InvalidError('the key has no format, so its IDs have no labels');
  const text = String(id);
  const dateDigits = period ? DATE_DIGITS[period] : 0;
  if (typeof dateDigits !== 'number') throw new InvalidError(`the period must be day, month or year, not ${show(period)}`);
  const number = text.slice(dateDigits).replace(/^0+/, '');
  if (number === '' || (period && text.length !== dateDigits + digits)) throw new InvalidError(`${id} is not an ID of this key`);

  return format.replace(FORMAT_PART, (part) => {
    if (part === '{{' || part === '}}') return part.charAt(0);
    const field = part.toLowerCase();
    const numberField = NUMBER_FIELD.exec(field);
    if (numberField) return number.padStart(Number(numberField[1] ?? digits), '0');
    const place = DATE_FIELDS[field];
    if (place && place[1] <= dateDigits) return text.slice(...place);
    throw new InvalidError(`format ${show(format)} has ${part}, which ${place ? "the key's IDs do not hold" : 'is not a field'}`);
  });
}
