import type { OrphanCandidate } from '../../analysis/orphans/ownership.ts';
import type { Confidence } from '../../analysis/ranks/diagnosis.ts';
import type { Edit } from '../../base/json/changes.ts';
import type { Path } from '../../base/json/path.ts';
import type { Json, JsonObject } from '../../base/json/value.ts';
import type { Outlook } from '../../base/outlook.ts';
import type { EvidenceRequest, Skipped } from '../../inventory/evidence.ts';
import type { Context } from '../../inventory/inventory.ts';
import type { Author } from '../../kube/author.ts';
import type { ObjectRef } from '../../kube/metadata.ts';

export const SEVERITIES = ['error', 'warning', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];
export type Category =
  'undecodable' | 'unknown-field' | 'invalid' | 'dropped' | 'stuck' | 'runtime' | 'orphan' | 'operator';

export type { Outlook };

export interface FixOption extends Edit<Json> {
  /** The value as it may be printed, if that is not all of it. */
  shown?: Json;
  /** What it does, where its value does not tell. */
  label?: string;
  /** The other edits that belong to it. */
  also?: Edit<Json>[];
}

export interface Fix {
  /** There is one option, and no other way to read the fault. */
  safe: boolean;
  options: FixOption[];
  note?: string;
  /** What `--set POINTER#N` names, if that is not the finding's path. */
  path?: Path;
  /** It is for `resubmit`, as a patch of the job would be rejected or would not reach the pods. */
  needsCopy?: boolean;
}

/** One way to answer a finding. The engine makes a `Fix` and a command of it. */
export interface Patch {
  label: string;
  edits: Edit<Json>[];
  /** Nothing about it is a guess. */
  isSafe?: boolean;
}

export interface Impact {
  /** `operator`: every job of the kind is held up. `job`: only this one. */
  scope: 'operator' | 'job';
  certainty: 'certain' | 'likely' | 'unsure';
  operator: string;
  summary: string;
}

export interface Culprit {
  pod: string;
  container?: string;
  node?: string;
  rank?: number;
}

/** The lines of one log that decide a finding, without their prefixes. Credentials are masked. */
export interface Excerpt {
  pod: string;
  container: string;
  /** They are from the container's run before this one. */
  previous: boolean;
  lines: string[];
}

/** Who is at the start of a failed or hung job's trouble. */
export interface Attribution {
  /** Empty when all ranks fail alike, or nothing points at one. */
  culprits: Culprit[];
  confidence: Confidence;
  /** The class of failure: `gpu-memory`, `hang`. */
  class?: string;
  excerpts?: Excerpt[];
}

/** What a finding says. All of it is public, in JSON. */
export interface Statement extends Partial<Attribution> {
  severity: Severity;
  object: ObjectRef;
  path: Path | null;
  message: string;
  remedy: string;
  /** Unset, it is `change` for a fault in a spec or an orphan, and `unknown` for any other. Text prints it in words. */
  outlook?: Outlook;
  /** Ready to paste. */
  commands?: string[];
  value?: Json;
  author?: Author;
  impact?: Impact;
  /** Other jobs that are affected by the same cause. */
  affected?: ObjectRef[];
  evidence?: string[];
  source?: { file: string; line: number };
  declaredIn?: { object: ObjectRef; key?: string };
  /** False for a setting that was replaced on purpose. */
  fault?: boolean;
  fix?: Fix;
}

/** A few words for a table: in the object's row, and in the rows of affected jobs. */
export interface Cells {
  brief: string;
  affectedBrief?: string;
  /** The queue in which the job waits for its turn, so that many such findings can be shown as one line. */
  waitsIn?: string;
}

/** What the engine needs to file a report. */
export interface Filing {
  /** Where it is not the rule's. */
  category?: Category;
  /** Reports of one rule with the same key become one finding, which lists the others as affected. */
  mergeKey?: string;
  /** A rule that reports the same field. If it has done so, this report is left out. */
  repeats?: string;
  /** One of a manifest's faults, which are all to be shown. It gives way only to a finding about the same field. */
  standsAlone?: boolean;
  /** Rules whose findings on the object all follow from this one. */
  explains?: readonly string[];
  /** All the jobs that hold what this one waits for. Waiting helps only if one of them can end. */
  waitsFor?: readonly Pick<ObjectRef, 'kind' | 'namespace' | 'name'>[];
}

/** What a repair starts from. */
export interface RepairInput {
  patches?: Patch[];
  /** The nodes that are at fault, so that a copy of the job would probably run elsewhere. */
  badNodes?: string[];
  /** The object, where it is no job. */
  raw?: JsonObject;
  /** What `delete --orphans` would delete. */
  orphans?: OrphanCandidate[];
}

export interface Report extends Statement, Cells, Filing, RepairInput {}

export interface Finding extends Report {
  rule: string;
  category: Category;
  outlook: Outlook;
  /** The same finding at the other paths that a YAML alias gives the field. */
  aliases?: Finding[];
  /** For a finding on a maker: the same finding as it stands in each run. */
  inRuns?: Finding[];
}

export interface Rule {
  /** Stable: scripts and annotations refer to it. */
  id: string;
  category: Category;
  /** The category of those of its reports that name one. */
  otherCategory?: Category;
  summary: string;
  /** Paragraphs for `explain` and the rules reference. */
  explanation: readonly string[];
  /** Objects in YAML that give this finding. The tests run it. Unset if no file can show it. */
  example?: string;
  /** It makes requests even when all is well, or reads logs, so `list` does without it. */
  isExpensive?: boolean;
  /** Rules or categories that name the cause of what this one sees. Their finding on an object takes the place of this one's. */
  yieldsTo?: readonly string[];
  /** It only says that something is wrong, so it gives way even to a note of those rules. */
  isFallback?: boolean;
  needs?: (context: Context) => EvidenceRequest[];
  check: (context: Context) => Report[];
  /** What it could not check, beyond unreadable evidence. */
  gaps?: (context: Context) => Skipped[];
}
