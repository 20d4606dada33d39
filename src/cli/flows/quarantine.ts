import { EXIT } from '../../base/errors.ts';
import { printable } from '../../base/text/printable.ts';
import type { Query } from '../../inventory/inventory.ts';
import type { Target } from '../../inventory/selection.ts';
import { describeRef } from '../../kube/metadata.ts';
import { documentLines } from '../../output/document.ts';
import { quarantineJson, quarantineTable } from '../../output/quarantine-text.ts';
import { skippedLines } from '../../output/skipped.ts';
import { discardAction } from '../../repair/actions/discard.ts';
import { quarantineAction } from '../../repair/actions/quarantine.ts';
import { readQuarantinedHoldings } from '../../repair/live/holdings.ts';
import type { Workspace } from '../../repair/workspace.ts';
import { summariseQuarantines, withHoldings } from '../../services/quarantine-summary.ts';
import { listQuarantines } from '../../store/quarantine-store.ts';
import { usageError } from '../argv.ts';
import { withWorkspace, type ChangeInvocation } from './changing.ts';
import { applyAll, changeBy, type Task } from './many-changes.ts';
import { Targets } from './targets.ts';

type QuarantineInvocation = ChangeInvocation<{
  list?: boolean;
  output?: 'json' | 'yaml';
  discard?: boolean;
  'stop-pods'?: boolean;
  reason?: string;
}>;

export function runQuarantine(invocation: QuarantineInvocation): Promise<number> {
  const { flags } = invocation;
  const [discard, stopPods] = [!!flags.discard, !!flags['stop-pods']];
  if (flags.list && (discard || stopPods))
    throw usageError('quarantine', '--list changes nothing; drop the other flags');
  if (flags.output && !flags.list) throw usageError('quarantine', '-o needs --list');

  return withWorkspace(invocation, async (workspace, query) => {
    const targets = new Targets(invocation, workspace, query);
    if (flags.list) return printQuarantines(invocation, workspace, query, targets);

    async function taskFor(target: Target): Promise<Task> {
      const rest = await targets.interrupted(target, discard ? discardAction : quarantineAction);
      if (rest) return changeBy(() => Promise.resolve(rest));
      const held = discard
        ? await targets.requiredQuarantine(target)
        : !(await targets.exists(target)) && (await targets.quarantine(target));
      if (!held) {
        const { ref } = await targets.job(target);
        return changeBy(() => quarantineAction.plan(workspace, ref, { stopPods, reason: flags.reason }));
      }
      if (discard || stopPods) return changeBy(() => discardAction.plan(workspace, held, { discard, stopPods }));
      const lines = [printable(`${describeRef(held.ref)} is already in quarantine.`)];
      return () => Promise.resolve({ lines, status: EXIT.ok });
    }
    return applyAll(await Promise.all(targets.named('quarantine').map(taskFor)), workspace, invocation);
  });
}

async function printQuarantines(
  { flags, terminal }: QuarantineInvocation,
  workspace: Workspace,
  query: Query,
  targets: Targets,
): Promise<number> {
  const [{ inventory }, { quarantines, skipped }, held] = await Promise.all([
    targets.scan(),
    listQuarantines(workspace, query.namespace, query.selection.hasLabels),
    readQuarantinedHoldings(workspace.cluster, query.namespace),
  ]);
  const summaries = summariseQuarantines(quarantines, { ...inventory, query }).map((summary) =>
    withHoldings(summary, held, inventory.graph),
  );
  if (flags.output)
    terminal.print(documentLines(flags.output, { quarantined: summaries.map(quarantineJson) }, skipped));
  else if (summaries.length > 0) terminal.print(quarantineTable(summaries, inventory.source.now));
  else terminal.notice([printable(`No quarantined jobs found in ${query.namespace ?? 'any namespace'}.`)]);
  terminal.notice(skippedLines(skipped, terminal.noticeStyle));
  return EXIT.ok;
}
