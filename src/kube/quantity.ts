import { isNumeric, type Json } from '../base/json/value.ts';
import { memoizeText } from '../base/memoize.ts';

const SHAPE = /^([+-]?)(\d*)(?:\.(\d*))?(|[numkMGTPE]|[KMGTPE]i|[eE][+-]?\d+)$/;
// Go trims the raw JSON, so only the spaces that JSON leaves unescaped.
const SPACE = /[ \u0085\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]/;
const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, '': 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const INT64_LIMIT = 2n ** 63n;
const MAX_EXPONENT = 400;

/**
 * The amount in thousandths, rounded up as the API server rounds resources; undefined if the value is invalid:
 * https://pkg.go.dev/k8s.io/apimachinery/pkg/api/resource#ParseQuantity
 */
export function parseQuantity(value: Json | undefined): bigint | undefined {
  return typeof value === 'string' || isNumeric(value) ? knownQuantity(String(value)) : undefined;
}

const knownQuantity = memoizeText((text) => quantityIn(trim(text)));

function quantityIn(text: string): bigint | undefined {
  const [, sign, whole = '', fraction = '', suffix] = SHAPE.exec(text) ?? [];
  if (text === '' || suffix === undefined) return undefined;
  const binary = suffix.endsWith('i');
  const exponent = binary ? 0 : (DECIMAL_EXPONENTS[suffix] ?? writtenExponent(suffix));
  if (exponent === undefined) return undefined;
  // Without digits the amount is zero on Go's fast path, and an error on its slow one.
  if (whole + fraction === '') return suffix === 'Pi' || suffix === 'Ei' || exponent < -9 ? undefined : 0n;

  const digits = BigInt(whole + fraction) * (binary ? 1024n ** BigInt('KMGTPE'.indexOf(suffix.charAt(0)) + 1) : 1n);
  const shift = Math.max(-MAX_EXPONENT, Math.min(MAX_EXPONENT, exponent)) - fraction.length + 3;
  const scale = 10n ** BigInt(Math.abs(shift));
  const amount = shift >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  const capped = binary && amount >= INT64_LIMIT * 1000n ? (INT64_LIMIT - 1n) * 1000n : amount;
  return sign === '-' ? -capped : capped;
}

function writtenExponent(suffix: string): number | undefined {
  const exponent = BigInt(suffix.slice(1));
  return exponent >= -INT64_LIMIT && exponent < INT64_LIMIT ? Number(BigInt.asIntN(32, exponent)) : undefined;
}

function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (end > start && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}
