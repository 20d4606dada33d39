import { progressOf } from '../../analysis/health/progress.ts';
import { GRACE_MS } from '../../analysis/scheduling/waiting.ts';
import { groupBy } from '../../base/collections.ts';
import { formatAge, listed } from '../../base/text/phrases.ts';
import type { Skipped } from '../../inventory/evidence.ts';
import { type Context, type Inventory, outermost } from '../../inventory/inventory.ts';
import { withNested } from '../../inventory/job.ts';
import { describeRef } from '../../kube/metadata.ts';
import { describeUnproven } from '../report/progress.ts';
import { atEditablePlaces } from './editable-place.ts';
import { ignoredBy } from './ignoring.ts';
import { byUrgency, mergeByCause, withoutSymptoms } from './merge.ts';
import { onMakers } from './on-makers.ts';
import { QUICK_RULES, RULES } from './registry.ts';
import { withRepairCommands } from './repair-commands.ts';
import type { Category, Finding, Report, Rule } from './rule.ts';
import { withStuckHolders } from './stuck-holders.ts';
import { withoutUnfilled } from './unfilled.ts';

export interface Diagnosis {
  /** Object by object, the one that hurts most first. */
  findings: Finding[];
  /** What an annotation or the config file hides. */
  ignored: Finding[];
  skipped: Skipped[];
}

const MAY_PASS: readonly Category[] = ['stuck', 'runtime', 'operator'];

function findingOf(rule: Rule, report: Report): Finding {
  const category = report.category ?? rule.category;
  const outlook = report.outlook ?? (MAY_PASS.includes(category) ? 'unknown' : 'change');
  return { rule: rule.id, ...report, category, outlook };
}

/** The jobs that have no finding and no proof of health either. A manifest has only its spec to be judged by. */
export function unprovenJobs(inventory: Inventory, findings: readonly Finding[]): Skipped[] {
  const explained = new Set(findings.flatMap(({ object }) => object));
  for (const affected of new Set(findings.map((finding) => finding.affected)))
    affected?.forEach((ref) => explained.add(ref));
  const gaps = outermost(inventory).flatMap((job) => {
    // The runs of a maker speak for themselves.
    const progress =
      job.stored && (!job.kind.makes || inventory.query.selection.kindsNamed) && progressOf(job, inventory);
    const reason = progress && describeUnproven(progress);
    if (!reason || withNested(job).some(({ ref }) => explained.has(ref))) return [];
    const isEarly = 'isLate' in progress && !progress.isLate;
    return { job, reason: isEarly ? `${reason}; that is judged after ${formatAge(GRACE_MS)}, so check again` : reason };
  });
  return [...groupBy(gaps, ({ reason }) => reason)].map(([reason, same]) => ({
    what: `the health of ${listed(same.map(({ job }) => describeRef(job.ref)))}`,
    reason,
  }));
}

/** `pause` is awaited before each rule. */
export async function diagnose(
  context: Context,
  rules: readonly Rule[] = context.inventory.query.selection.jobsOnly ? QUICK_RULES : RULES,
  pause?: () => Promise<void>,
): Promise<Diagnosis> {
  const fromEachRule = async <Value>(step: (rule: Rule) => readonly Value[]): Promise<Value[]> => {
    const values: (readonly Value[])[] = [];
    for (const rule of rules) {
      if (pause) await pause();
      values.push(step(rule));
    }
    return values.flat();
  };
  await context.evidence.collect(() => fromEachRule((rule) => rule.needs?.(context) ?? []));
  const all = await fromEachRule((rule) => rule.check(context).map((report) => findingOf(rule, report)));
  const sorted = groupBy(
    withoutSymptoms(withStuckHolders(withoutUnfilled(all, context.inventory)), rules, context.inventory.jobs),
    ignoredBy(context.inventory),
  );
  const shown = withRepairCommands(onMakers(sorted.get(false) ?? [], context.inventory), context.inventory);
  const findings = mergeByCause(atEditablePlaces(shown, context)).sort(byUrgency);
  const gaps = rules.flatMap((rule) => rule.gaps?.(context) ?? []);
  return {
    findings: [...groupBy(findings, ({ object }) => object).values()].flat(),
    ignored: mergeByCause(sorted.get(true) ?? []),
    skipped: [...context.inventory.skipped, ...context.evidence.skipped(context.inventory.query.reader), ...gaps],
  };
}
