import type { Skipped } from '../inventory/snapshot.ts';
import { groupBy } from '../json/group.ts';
import { RULES } from './registry.ts';
import { SEVERITIES, type Context, type Finding, type Rule } from './rule.ts';

export interface Diagnosis {
  /** Object by object, the one that hurts most first. */
  findings: Finding[];
  skipped: Skipped[];
}

export async function diagnose(context: Context, rules: readonly Rule[] = RULES): Promise<Diagnosis> {
  await context.evidence.collect(() => rules.flatMap((rule) => rule.needs?.(context) ?? []));
  const findings = rules.flatMap(({ id, category, check }) =>
    check(context).map((report): Finding => ({ rule: id, category, ...report })),
  );
  const byObject = [...groupBy(findings.sort(byUrgency), ({ object }) => object).values()];
  const gaps = rules.flatMap((rule) => rule.gaps?.(context) ?? []);
  return { findings: byObject.flat(), skipped: [...context.inventory.skipped, ...context.evidence.skipped(), ...gaps] };
}

export function byUrgency(first: Finding, second: Finding): number {
  const reach = ({ impact, affected }: Finding): number =>
    (impact?.scope === 'operator' ? 1e9 : 0) + (affected?.length ?? 0);
  return SEVERITIES.indexOf(first.severity) - SEVERITIES.indexOf(second.severity) || reach(second) - reach(first);
}
