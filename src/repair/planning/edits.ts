// From findings and the user's choices to the job as it should be.
import { RejectedError, UserError } from '../../base/errors.ts';
import { applyEdit, withValue, type Edit } from '../../base/json/changes.ts';
import { parseJson } from '../../base/json/lossless.ts';
import { fromPointer, overlaps, samePath, startsWith, toDotted, toPointer, type Path } from '../../base/json/path.ts';
import { at, isList, isObject, listAt, type Json, type JsonObject } from '../../base/json/value.ts';
import { MASK } from '../../base/text/mask-text.ts';
import { count } from '../../base/text/phrases.ts';
import { Quoter, type Audience } from '../../base/text/quoter.ts';
import { describeDecodeError } from '../../decode/describe.ts';
import { typeAt } from '../../decode/types.ts';
import { decodeAs, fatalDecodeErrors, typeOf } from '../../inventory/decoding.ts';
import type { Context } from '../../inventory/inventory.ts';
import { outermostOf, type Job } from '../../inventory/job.ts';
import { describeRef } from '../../kube/metadata.ts';
import { diagnose, type Diagnosis } from '../../rules/engine/diagnose.ts';
import { RULES, rulesCalled } from '../../rules/engine/registry.ts';
import type { Finding, FixOption, Rule } from '../../rules/engine/rule.ts';
import { escapePointer, jsonArgument, optionArgument, unescapePointer } from '../../rules/report/set-argument.ts';

/** One `--set POINTER=JSON`. A null value removes the field. */
export interface SetArgument {
  pointer: string;
  text: string;
  /** For `--set POINTER#N`: the index of an option for the invalid value at the pointer, in place of `text`. */
  option?: number;
  /** The argument for a suggested command, where that may not spell the value. */
  shown?: string;
  /** It was chosen for a finding that only a copy of the job can answer. */
  isForCopy?: boolean;
}

export interface Resolution {
  edits: Edit[];
  desired: JsonObject;
  /** Findings that block the operator and still need a choice. */
  open: Finding[];
  /** Findings that need a choice, but can wait. */
  optional: Finding[];
  notes: string[];
}

const EDITABLE: Path[] = [['spec'], ['status'], ['metadata', 'labels'], ['metadata', 'annotations']];

export const isEditable = (path: Path): boolean => EDITABLE.some((root) => startsWith(path, root));

export function parseSetting(argument: string): SetArgument {
  const [, pointer, text] = /^(\/[^=]*)=(.*)$/s.exec(argument) ?? [];
  if (pointer !== undefined && text !== undefined) return { pointer: unescapePointer(pointer), text };
  const [, field, number] = /^(\/.*)#([1-9]\d*)$/s.exec(argument) ?? [];
  if (field !== undefined)
    return { pointer: unescapePointer(field), text: '', option: Number(number) - 1, shown: argument };
  throw new UserError(`--set ${argument} must have the form POINTER=JSON or POINTER#OPTION`, [
    `For example: --set '/spec/slotsPerWorker=2'`,
  ]);
}

export const settingFor = ({ path, value }: FixOption): SetArgument => ({
  pointer: toPointer(path),
  text: jsonArgument(value),
});
export const settingFlags = (settings: readonly SetArgument[]): string[] =>
  settings.flatMap(({ pointer, text, shown }) => ['--set', shown ?? `${escapePointer(pointer)}=${text}`]);

/**
 * The settings, such that commands made of them spell no credential. An option that was offered is named by its number.
 * Any other credential is masked, and `--set` rejects the mask.
 */
export function withCredentialsHidden(
  job: Job,
  findings: readonly Finding[],
  settings: readonly SetArgument[],
  audience: Audience,
): SetArgument[] {
  const offered = findings.flatMap(choicesFor);
  return settings.map((setting) => {
    if (setting.shown !== undefined) return setting;
    const { pointer, text } = setting;
    const path = fromPointer(pointer, job.raw);
    const value = readValue(text, job, path) ?? null;
    const quoter = Quoter.at(audience, job.raw, path);
    if (!quoter.hides(value)) return setting;
    const same = offered.find((choice) => choice.pointer === pointer && choice.text === jsonArgument(value));
    return { ...setting, shown: same?.shown ?? `${escapePointer(pointer)}=${jsonArgument(quoter.json(value))}` };
  });
}

const SPEC_RULES = ['undecodable', 'unknown-field', 'invalid-job', 'invalid-template', 'too-few-replicas'].flatMap(
  rulesCalled,
);

/** The job's findings that an edit can fix. `spec` leaves out those that take events, logs or nodes to find. */
export async function fixableFindings(job: Job, context: Context, scope: 'spec' | 'all' = 'all'): Promise<Finding[]> {
  const { findings, ignored } = await diagnoseJob(job, context, SPEC_RULES);
  // Ignoring a finding does not make the job decode.
  const fatal = ignored.filter(({ category }) => category === 'undecodable');
  const inSpec = [
    ...findings,
    ...findings.flatMap(({ aliases = [], inRuns = [] }) => [...aliases, ...inRuns]),
    ...fatal,
  ].filter(({ object, category, fix }) => object === job.ref && (fix ?? category !== 'invalid'));
  if (scope === 'spec' || !context.inventory.source.hasCluster || fatalDecodeErrors(job).length > 0) return inSpec;
  const others = (await diagnoseJob(job, context)).findings.filter(
    ({ object, rule, fix }) => object === job.ref && fix && !SPEC_RULES.some(({ id }) => id === rule),
  );
  return [...inSpec, ...others];
}

/** As `doctor JOB` does, so that no finding is merged into that of another job. */
export function diagnoseJob(
  job: Job,
  { inventory, evidence }: Context,
  rules: readonly Rule[] = RULES,
): Promise<Diagnosis> {
  const { query } = inventory;
  const selection = { ...query.selection, jobsOnly: false, targets: [{ kinds: [job.kind], name: job.ref.name }] };
  const running = inventory.running.filter(
    (one) => outermostOf(one) === job || one === job || one.makers.includes(job),
  );
  return diagnose(
    { inventory: { ...inventory, query: { ...query, selection }, selected: [job], running }, evidence },
    rules,
  );
}

/** An option that is named by its number may be that of any finding. */
export const scopeFor = (settings: readonly SetArgument[]): 'spec' | 'all' =>
  settings.some(({ option }) => option !== undefined) ? 'all' : 'spec';

const placeOf = ({ path, fix }: Finding): Path | null => fix?.path ?? path;
const editsOf = (option: FixOption): Edit[] => [option, ...(option.also ?? [])];

/** Applies every safe fix, and `settings` over them. Throws if a setting would not decode. */
export function resolveEdits(job: Job, findings: readonly Finding[], settings: readonly SetArgument[]): Resolution {
  const chosen = settings.flatMap((setting) => toEdits(job, findings, setting));
  const isSet = (path: Path | null): boolean =>
    !!path && chosen.some((edit) => startsWith(path, edit.path) || (edit.from && samePath(edit.from, path)));
  const isChosen = (finding: Finding): boolean => isSet(finding.path) || isSet(placeOf(finding));
  const rest = findings.filter((finding) => !isChosen(finding));
  const safe = rest.filter(({ fix }) => fix?.safe);
  const undecided = rest.filter(({ fix }) => fix && !fix.safe);
  // Removals go last and from the end, as they shift the indexes of a list.
  const removals = chosen
    .filter(({ value }) => value === undefined)
    .sort((first, second) => toPointer(second.path).localeCompare(toPointer(first.path), 'en', { numeric: true }));
  const edits: Edit[] = [
    ...safe.flatMap(({ fix }) => fix?.options ?? []),
    ...chosen.filter(({ value }) => value !== undefined),
    ...removals,
  ];
  const isFatal = ({ category, severity }: Finding): boolean => category === 'undecodable' && severity === 'error';
  return {
    edits,
    desired: edits.reduce(applyEdit, job.raw),
    open: undecided.filter(isFatal),
    optional: undecided.filter((finding) => !isFatal(finding)),
    notes: [
      ...new Set(
        safe.flatMap(({ fix }) =>
          fix?.note
            ? `The spelling is not stored, and ${fix.note}. If that matters, pass the original file with --manifest, or use --set.`
            : [],
        ),
      ),
    ],
  };
}

class BadSetting extends UserError {
  constructor(
    what: string,
    readonly why: string,
  ) {
    super(`${what}: ${why}`, ['Nothing was changed.']);
  }
}

/** Why a value that is being typed for a finding will not do, if it will not. */
export function settingProblem(job: Job, finding: Finding, setting: SetArgument): string | undefined {
  try {
    toEdits(job, [finding], setting);
    return undefined;
  } catch (error) {
    if (error instanceof BadSetting) return error.why;
    throw error;
  }
}

function toEdits(job: Job, findings: readonly Finding[], { pointer, text, option }: SetArgument): Edit[] {
  const path = fromPointer(pointer, job.raw);
  const reject = (why: string): BadSetting => new BadSetting(`cannot set ${pointer} in ${describeRef(job.ref)}`, why);
  if (option !== undefined) {
    const options =
      findings.find((finding) => finding.fix && toPointer(placeOf(finding) ?? []) === pointer)?.fix?.options ?? [];
    const chosen = options[option];
    if (chosen) return editsOf(chosen);
    throw reject(options.length > 0 ? `it has only ${count(options.length, 'option')}` : 'no fix is offered there');
  }
  const quoter = Quoter.at({}, job.raw, path);
  const value = readValue(text, job, path);
  if (value === undefined) throw reject(`${quoter.word(text)} is not JSON`);
  if (text.includes(MASK)) throw reject(`${MASK} stands for a value that was not shown; put the real one in its place`);
  const isReported = findings.some((finding) => finding.path && samePath(finding.path, path));
  if (!isReported && !isEditable(path)) throw reject('only the spec, status, labels and annotations can be set');
  const offList = path.findIndex((step, index) => {
    const parent = at(job.raw, ...path.slice(0, index));
    return isList(parent) ? typeof step !== 'number' || step > listAt(parent).length : !isObject(parent ?? {});
  });
  if (offList !== -1) throw reject(`${toDotted(path.slice(0, offList))} has no ${String(path[offList])}`);
  if (value === null) {
    if (at(job.raw, ...path) === undefined) throw reject('there is nothing there to remove');
    return [{ path, value: undefined }];
  }

  const move = findings
    .flatMap(({ fix }) => fix?.options ?? [])
    .find((option) => option.from && samePath(option.path, path));
  const result = withValue(job.raw, path, value);
  const { faults, unknown } = decodeAs(job, result);
  const fault = faults.find((candidate) => overlaps(candidate.path, path));
  if (fault)
    throw reject(`${toDotted(fault.path.slice(-1))} ${describeDecodeError(fault, Quoter.at({}, result, fault.path))}`);
  const stray = unknown.find((key) => overlaps(key.path, path) && at(job.raw, ...key.path) === undefined && !move);
  if (stray && at(job.raw, ...path) === undefined) throw reject(`${String(stray.path.at(-1))} is not a field there`);
  return [{ path, value, from: move?.from }];
}

/** JSON, or for a field that takes text, the bare text: `4Gi` needs no quotes. */
function readValue(text: string, job: Job, path: Path): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    const kind = typeAt(typeOf(job), path)?.kind ?? '';
    return ['string', 'quantity', 'duration', 'time', 'intOrString'].includes(kind) && !/^["[{]/.test(text)
      ? text
      : undefined;
  }
}

/** The choices for a finding, each as the settings that make it. Removal is offered, but only ever chosen. */
export function choicesFor({ fix, path }: Finding): SetArgument[] {
  const removal = path && !fix?.options.length ? [{ pointer: toPointer(path), text: 'null' }] : [];
  const options = (fix?.options ?? []).map((option, index): SetArgument => {
    const shown = optionArgument(fix?.path ?? path ?? [], index);
    if (option.label !== undefined) return { ...parseSetting(shown), isForCopy: fix?.needsCopy };
    return option.shown === undefined ? settingFor(option) : { ...settingFor(option), shown };
  });
  return [...options, ...removal];
}

/** Raised when a plan needs decisions that only a person can make. */
export class ChoiceNeeded extends RejectedError {
  constructor(
    readonly job: Job,
    readonly findings: readonly Finding[],
  ) {
    super(
      `${describeRef(job.ref)} has ${findings.length === 1 ? 'an invalid value' : 'invalid values'} with several possible fixes`,
    );
  }
}
