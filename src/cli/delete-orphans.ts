import { EXIT, UserError } from '../errors.ts';
import { suggestCommand } from '../inventory/inventory.ts';
import type { Leftover } from '../inventory/ownership.ts';
import { jobArguments } from '../inventory/selection.ts';
import { isCalled } from '../kinds/registry.ts';
import { describeRef, groupOf, kindOf, nameOf, refOf, type ObjectRef } from '../objects/metadata.ts';
import { skippedLines } from '../output/skipped.ts';
import type { DeleteOptions } from '../repair/plan-delete.ts';
import { planLeftoverDelete } from '../repair/plan-leftover.ts';
import type { Plan } from '../repair/plan.ts';
import type { Workspace } from '../repair/workspace.ts';
import { diagnose } from '../rules/diagnose.ts';
import { rulesCalled } from '../rules/registry.ts';
import { printable } from '../text/printable.ts';
import { carryOut, inTurn, withWorkspace, type ChangeInvocation } from './changing.ts';
import { scanCluster } from './session.ts';

/** Without names, it takes only what is proven to be a leftover and holds no data. */
export function deleteOrphans({ words, ...rest }: ChangeInvocation, options: DeleteOptions): Promise<number> {
  const invocation = { ...rest, words: [] };
  const { terminal } = invocation;
  return withWorkspace(invocation, async (workspace, query) => {
    const context = await scanCluster(invocation, workspace.cluster, query);
    const { findings, ignored, skipped } = await diagnose(context, rulesCalled('orphan'));
    terminal.notice(skippedLines(skipped, terminal.noticeStyle));
    const all = [...findings, ...(words.length > 0 ? ignored : [])].flatMap(({ leftovers = [] }) => leftovers);
    const named = new Set(
      await Promise.all(asKindAndName(words, all).map((word) => findLeftover(word, all, workspace))),
    );
    const passOver = (ref: ObjectRef, why: string): UserError =>
      new UserError(
        `${describeRef(ref)} ${why}, so it is deleted only when named`,
        [suggestCommand(workspace, 'delete', '--orphans', ...jobArguments(ref))],
        EXIT.ok,
      );
    const veto = ({ object, disruption }: Plan): UserError | undefined =>
      named.size === 0 && disruption ? passOver(object, `is left alone: removing it ${disruption}`) : undefined;

    const remove = async (leftover: Leftover): Promise<number> => {
      try {
        if (named.size === 0 && leftover.byMarks) throw passOver(refOf(leftover.object), 'is known only by its marks');
        return await carryOut(() => planLeftoverDelete(workspace, leftover, options), workspace, invocation, veto);
      } catch (error) {
        if (!(error instanceof UserError) || error.exitCode !== EXIT.ok) throw error;
        terminal.print([`${error.message}:`, ...error.advice.map((line) => `  ${line}`)].map(printable));
        return EXIT.ok;
      }
    };
    if (all.length === 0)
      terminal.notice([`No leftovers found${skipped.length > 0 ? ', among what could be read' : ''}.`]);
    const status = await inTurn(
      (named.size > 0 ? [...named] : all).map((leftover) => () => remove(leftover)),
      invocation,
    );
    return context.inventory.snapshot.incomplete ? EXIT.couldNotRun : status;
  });
}

/** `KIND NAME…` becomes `KIND/NAME…`. */
function asKindAndName(words: readonly string[], all: readonly Leftover[]): readonly string[] {
  const [kind = '', ...names] = words;
  const leadsWithKind =
    names.length > 0 && !words.some((word) => word.includes('/')) && !all.some(({ object }) => nameOf(object) === kind);
  return leadsWithKind ? names.map((name) => `${kind}/${name}`) : words;
}

async function findLeftover(word: string, all: readonly Leftover[], workspace: Workspace): Promise<Leftover> {
  const [name, kind] = word.split('/').reverse();
  const matches: Leftover[] = [];
  for (const leftover of all.filter(({ object }) => nameOf(object) === name)) {
    const served = await workspace.cluster.discovery.versionsOf({
      group: groupOf(leftover.object),
      kind: kindOf(leftover.object),
    });
    if (kind === undefined || served.some((resource) => isCalled(resource, kind))) matches.push(leftover);
  }
  const [only, ...others] = matches;
  if (only && others.length === 0) return only;
  if (!only) {
    throw new UserError(`found no leftover named "${word}"`, [
      'Nothing was changed. `kubectl mljob doctor --only orphan` lists them.',
    ]);
  }
  const commands = matches.map(({ object }) =>
    suggestCommand(workspace, 'delete', '--orphans', ...jobArguments(refOf(object))),
  );
  throw new UserError(`"${word}" could be any of ${matches.length} leftovers; name one of them`, commands);
}
