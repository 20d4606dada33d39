import type { OrphanCandidate } from '../../analysis/orphans/ownership.ts';
import { EXIT, UserError } from '../../base/errors.ts';
import { suggestCommand } from '../../base/text/shell.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { describeRef, groupOf, kindOf, nameOf, refOf, uidOf, type ObjectRef } from '../../kube/metadata.ts';
import { isCalled } from '../../kube/resources.ts';
import { skippedLines } from '../../output/skipped.ts';
import type { DeleteOptions } from '../../repair/actions/delete.ts';
import { findAllInterrupted } from '../../repair/executor/resume.ts';
import { NoOpError, type Plan } from '../../repair/plan.ts';
import { planOrphanDelete } from '../../repair/planning/delete-orphan.ts';
import type { Workspace } from '../../repair/workspace.ts';
import { diagnose } from '../../rules/engine/diagnose.ts';
import { rulesCalled } from '../../rules/engine/registry.ts';
import { scanCluster } from '../session.ts';
import { withWorkspace, type ChangeInvocation } from './changing.ts';
import { applyAll, changeBy, type Task } from './many-changes.ts';

/** Without names, deletes only proven orphans that hold no data. */
export function deleteOrphans({ words, ...rest }: ChangeInvocation, options: DeleteOptions): Promise<number> {
  const invocation = { ...rest, words: [] };
  const { terminal } = invocation;
  return withWorkspace(invocation, async (workspace, query) => {
    const context = await scanCluster(invocation, workspace.cluster, query);
    const { findings, ignored, skipped } = await diagnose(context, rulesCalled('orphan'));
    terminal.notice(skippedLines(skipped, terminal.noticeStyle));
    const all = [...findings, ...(words.length > 0 ? ignored : [])].flatMap(({ orphans = [] }) => orphans);
    const names = [...new Set(asKindAndName(words, all))];
    const skip = (ref: ObjectRef, why: string): NoOpError =>
      new NoOpError(`Skipped ${describeRef(ref)}: ${why}. To delete it, run:`, [
        suggestCommand(workspace, 'delete', '--orphans', ...jobArguments(ref)),
      ]);
    const veto = ({ object, disruption }: Plan): NoOpError | undefined =>
      names.length === 0 && disruption ? skip(object, `deleting it ${disruption}`) : undefined;
    const remove = (orphan: OrphanCandidate): Task =>
      names.length === 0 && orphan.isHeuristic
        ? () =>
            Promise.reject(
              skip(refOf(orphan.object), 'it has no ownerReference, and was matched only by its labels or name'),
            )
        : changeBy(() => planOrphanDelete(workspace, orphan, options), veto);

    // What an interrupted run has already deleted is no longer found.
    const unfinished = await findAllInterrupted(
      workspace,
      ({ command, object }) =>
        command.includes('--orphans') &&
        (query.namespace ?? object.namespace) === object.namespace &&
        (names.length === 0 || names.some((word) => nameIn(word) === object.name)),
    );
    const stillFound = (word: string): boolean =>
      !unfinished.some(({ object }) => object.name === nameIn(word)) ||
      all.some(({ object }) => nameOf(object) === nameIn(word));
    const chosen =
      names.length === 0
        ? all
        : await Promise.all(names.filter(stillFound).map((word) => findOrphan(word, all, workspace)));
    const tasks = [
      ...unfinished.map((plan) => changeBy(() => Promise.resolve(plan))),
      ...[...new Set(chosen)]
        .filter(({ object }) => !unfinished.some((plan) => plan.object.uid === uidOf(object)))
        .map(remove),
    ];
    if (tasks.length === 0)
      terminal.notice([`No orphans found${skipped.length > 0 ? ', among what could be read' : ''}.`]);
    const status = await applyAll(tasks, workspace, invocation);
    return context.inventory.source.incomplete ? EXIT.couldNotRun : status;
  });
}

const nameIn = (word: string): string => word.slice(word.indexOf('/') + 1);

/** `KIND NAME…` becomes `KIND/NAME…`. */
function asKindAndName(words: readonly string[], all: readonly OrphanCandidate[]): readonly string[] {
  const [kind = '', ...names] = words;
  const leadsWithKind =
    names.length > 0 && !words.some((word) => word.includes('/')) && !all.some(({ object }) => nameOf(object) === kind);
  return leadsWithKind ? names.map((name) => `${kind}/${name}`) : words;
}

async function findOrphan(
  word: string,
  all: readonly OrphanCandidate[],
  workspace: Workspace,
): Promise<OrphanCandidate> {
  const [name, kind] = word.split('/').reverse();
  const matches: OrphanCandidate[] = [];
  for (const orphan of all.filter(({ object }) => nameOf(object) === name)) {
    const served = await workspace.cluster.discovery.versionsOf({
      group: groupOf(orphan.object),
      kind: kindOf(orphan.object),
    });
    if (kind === undefined || served.some((resource) => isCalled(resource, kind))) matches.push(orphan);
  }
  const [only, ...others] = matches;
  if (only && others.length === 0) return only;
  if (!only) {
    throw new UserError(`found no orphan named "${word}"`, [
      'Nothing was changed. `kubectl mljob doctor --only orphan` lists them.',
    ]);
  }
  const commands = matches.map(({ object }) =>
    suggestCommand(workspace, 'delete', '--orphans', ...jobArguments(refOf(object))),
  );
  throw new UserError(`"${word}" could be any of ${matches.length} orphans; name one of them`, commands);
}
