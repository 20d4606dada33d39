// A fault that a maker stamps into its runs is one finding, on the maker, where a fix lasts.
import { stampingAt, stampingOfPods, type Stamping } from '../../analysis/spec/stamped.ts';
import { groupBy } from '../../base/collections.ts';
import type { Edit } from '../../base/json/changes.ts';
import type { Path } from '../../base/json/path.ts';
import type { Json } from '../../base/json/value.ts';
import { count, listed } from '../../base/text/phrases.ts';
import { isBlocker } from '../../inventory/decoding.ts';
import type { Inventory } from '../../inventory/inventory.ts';
import { isFinished, type Job } from '../../inventory/job.ts';
import { authorOf } from '../../kube/author.ts';
import { createdAt } from '../../kube/metadata.ts';
import { repairCommand } from '../report/fix-advice.ts';
import { inJob } from '../report/placing.ts';
import { commandFor } from './repair-commands.ts';
import type { Finding } from './rule.ts';

const MAX_RUN_COMMANDS = 3;

interface Sighting {
  finding: Finding;
  /** Unset for a finding that is on the maker already. */
  from?: { run: Job; stamping: Stamping };
  key: unknown;
}

export function onMakers(findings: readonly Finding[], inventory: Inventory): readonly Finding[] {
  const jobs = new Map(
    inventory.jobs.filter(({ makers, runs }) => makers.length + runs.length > 0).map((job) => [job.ref, job]),
  );
  if (jobs.size === 0) return findings;
  const sightings = findings.map((finding) => sightingOf(finding, jobs.get(finding.object)));
  return [...groupBy(sightings, ({ key }) => key).values()].flatMap((same) =>
    same[0].finding.path || isInEveryRun(same) ? asOne(same, inventory) : same.map(({ finding }) => finding),
  );
}

function sightingOf(finding: Finding, job: Job | undefined): Sighting {
  const { path, rule } = finding;
  const keyIn = ({ ref }: Job, ...parts: unknown[]): string => JSON.stringify([rule, ref.uid, ...parts]);
  if (job?.kind.makes && path) return { finding, key: keyIn(job, path) };
  // What may pass is about this one run.
  const isLasting = job && finding.outlook === 'change' && !finding.declaredIn;
  const stamping = isLasting && (path ? stampingAt(job, path) : stampingOfPods(job));
  if (!stamping) return { finding, key: finding };
  const cause = path ? [stamping.inMaker(path)] : [finding.class, finding.remedy, finding.excerpts?.[0]?.lines.at(-1)];
  return { finding, from: { run: job, stamping }, key: keyIn(stamping.maker, ...cause) };
}

/** Without a field to show for it, a fault is the maker's if it keeps coming, or has kept its only run from working. */
function isInEveryRun(same: readonly [Sighting, ...Sighting[]]): boolean {
  const [{ finding, from }] = same;
  const runs = from?.stamping.maker.runs ?? [];
  const seenIn = new Set(same.map((one) => one.from?.run));
  // The newest run may not have got that far yet.
  const latest = runs.find((run) => seenIn.has(run) || isFinished(run));
  return !!latest && seenIn.has(latest) && (seenIn.size > 1 || (runs.length === 1 && finding.severity === 'error'));
}

function asOne(same: readonly Sighting[], inventory: Inventory): Finding[] {
  const own = same.filter(({ from }) => !from).map(({ finding }) => finding);
  const inRuns = same
    .flatMap(({ finding, from }) => (from ? { finding, ...from } : []))
    .sort((first, second) => (createdAt(second.run.raw) ?? 0) - (createdAt(first.run.raw) ?? 0));
  const [newest] = inRuns;
  if (!newest) return own;
  const [finding = moved(newest.finding, newest.stamping, inventory), ...others] = own;
  const runs = [...new Set(inRuns.map(({ run }) => run))];
  const blockers = runs.filter(isBlocker);
  const seen = `${newest.stamping.maker.ref.kind} ${newest.stamping.maker.ref.name} puts this into every run. Seen in ${newest.run.ref.kind} ${listed(runs.map(({ ref }) => ref.name))}.`;
  const blocking = `${count(blockers.length, 'run has', 'runs have')} to be fixed too, to free ${newest.run.operator.profile.operator}.`;
  const affected = [finding, ...inRuns.map((one) => one.finding)].map((one) => one.affected);
  return [
    {
      ...finding,
      impact: (blockers.length > 0 && newest.finding.impact) || finding.impact,
      affected: [...new Set([...runs.map(({ ref }) => ref), ...[...new Set(affected)].flatMap((refs) => refs ?? [])])],
      affectedBrief: newest.finding.affectedBrief,
      evidence: [...(finding.evidence ?? []), seen, ...(blockers.length > 0 ? [blocking] : [])],
      commands: [
        ...(finding.commands ?? []),
        ...blockers.slice(0, MAX_RUN_COMMANDS).map((run) => repairCommand(run, inventory, 'fix')),
      ],
      inRuns: inRuns.map((one) => one.finding),
    },
    ...others,
  ];
}

function moved(finding: Finding, { maker, inMaker }: Stamping, inventory: Inventory): Finding {
  const place = (path: Path): Path => inMaker(path) ?? path;
  const edit = <One extends Edit<Json>>(one: One): One => ({
    ...one,
    path: place(one.path),
    from: one.from && place(one.from),
  });
  const path = finding.path && place(finding.path);
  const fix = finding.fix && {
    ...finding.fix,
    path: finding.fix.path ? place(finding.fix.path) : (path ?? undefined),
    options: finding.fix.options.map((option) => ({ ...edit(option), also: option.also?.map(edit) })),
  };
  return {
    ...finding,
    ...inJob(maker, path),
    author: finding.author && authorOf(maker.raw, path ?? []),
    fix,
    commands: fix ? [commandFor(fix, maker, inventory)] : finding.commands,
    patches: finding.patches
      ?.filter(({ edits }) => edits.every((one) => inMaker(one.path)))
      .map((patch) => ({ ...patch, edits: patch.edits.map(edit) })),
    badNodes: undefined,
  };
}
