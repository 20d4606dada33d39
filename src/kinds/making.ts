// Kinds whose objects make jobs, on a schedule or as their template. The jobs that they make are their runs.
import type { Path } from '../base/json/path.ts';
import type { JsonObject } from '../base/json/value.ts';
import type { ObjectRef } from '../kube/metadata.ts';
import type { ResourceName } from '../kube/resources.ts';

export interface Making {
  /** The kind of its runs. */
  kind: ResourceName;
  /** The parts of a run that were copied from the maker. */
  stamps: (maker: JsonObject, run: JsonObject) => Stamp[];
  /** For a kind that does not own its runs: the names of the makers that a run refers to. */
  namedBy?: (run: JsonObject) => string[];
  /** Unset for a template, which starts nothing by itself. */
  schedule?: (maker: JsonObject) => Schedule;
  /** The project's own command that starts one run. */
  runCommand?: (maker: ObjectRef) => string[];
}

export interface Stamp {
  inRun: Path;
  inMaker: Path;
}

export interface Schedule {
  /** Cron expressions. Empty if the schedule may pass by design, as when it has a condition. */
  expressions: readonly string[];
  timeZone: string | undefined;
  lastRunAt: string | undefined;
  /** It starts no run while another is unfinished. */
  forbidsOverlap: boolean;
}
