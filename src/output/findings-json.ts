import { toPointer } from '../base/json/path.ts';
import { clipDepth } from '../base/json/value.ts';
import type { Finding } from '../rules/engine/rule.ts';

/** Every job that blocks an operator affects every job that waits for it, so the lists can be the square of the jobs. */
const MAX_AFFECTED = 100_000;

export function findingsJson(findings: readonly Finding[]): object[] {
  const limit = fairLimit(findings.map(({ affected }) => affected?.length ?? 0));
  return findings.map((finding) => jsonOf(finding, limit));
}

/** The length to cut the longest lists to, so that all fit. */
function fairLimit(lengths: readonly number[]): number {
  let left = MAX_AFFECTED;
  for (const [index, length] of lengths.toSorted((first, second) => first - second).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return Infinity;
}

export const findingJson = (finding: Finding): object => jsonOf(finding, MAX_AFFECTED);

function jsonOf(finding: Finding, maxAffected: number): object {
  const { rule, category, severity, object, path, value, author, impact, affected, evidence, source, fix } = finding;
  const cause = category === 'dropped' ? (evidence ?? []) : [];
  const commands = finding.commands?.length ? finding.commands : undefined;
  const quoted = (finding.excerpts ?? []).flatMap(({ pod, lines }) => lines.map((line) => `${pod}: ${line}`));
  const proof = [...quoted, ...(evidence ?? [])];
  return {
    ...{ rule, category, severity, object },
    path: path && toPointer(path),
    message: [finding.message, ...cause, ...(impact ? [impact.summary] : [])].join(' '),
    remedy: commands ? `${finding.remedy} Run: ${commands.join(' or: ')}` : finding.remedy,
    outlook: finding.outlook,
    ...{ culprits: finding.culprits, confidence: finding.confidence, class: finding.class },
    commands,
    value: value === undefined ? undefined : clipDepth(value),
    author,
    impact: impact && { scope: impact.scope, certainty: impact.certainty, operator: impact.operator },
    affected: affected?.slice(0, maxAffected),
    affectedCount: affected && affected.length > maxAffected ? affected.length : undefined,
    evidence: proof.length > 0 ? proof : undefined,
    source,
    declaredIn: finding.declaredIn,
    fault: finding.fault,
    fix: fix && {
      safe: fix.safe,
      note: fix.note,
      needsCopy: fix.needsCopy,
      options: fix.options.map((option) => ({
        path: toPointer(option.path),
        value: clipDepth(option.value),
        from: option.from && toPointer(option.from),
        label: option.label,
        also: option.also?.map((edit) => ({ path: toPointer(edit.path), value: clipDepth(edit.value) })),
      })),
    },
  };
}
