import { type AnyActorLogic, createActor, fromPromise, toPromise } from 'xstate';
import type { OpenTurn } from '../core/turn/open-turn.js';
import type { Ending } from '../seams/loop.js';
import { callScheduler } from './call-scheduler.js';
import { standardLoop } from './standard-loop.js';

export interface ResumptionInput {
  turn: OpenTurn;
  chooseLoop(): Promise<AnyActorLogic>;
}

/**
 * Finishes a turn that was waiting for the user when its process ended. What has no answer is asked again, and the
 * calls that were left are run.
 */
export const resumption = fromPromise<Ending, ResumptionInput>(async ({ input: { turn, chooseLoop }, signal }) => {
  await runUnfinishedCalls(turn);

  // The standard loop keeps nothing from one step to the next, so it can take the turn up where it stopped.
  const goesOn = turn.waitsOnPurpose && (await chooseLoop()) === standardLoop;
  // Another loop's state was lost with its process, so the model goes on in a new turn.
  if (!goesOn) return { status: 'interrupted' };

  const loop = createActor(standardLoop, { input: { turn: turn.forLoop } });
  signal.addEventListener('abort', () => loop.stop());
  return toPromise(loop.start());
});

async function runUnfinishedCalls(turn: OpenTurn): Promise<void> {
  const { pipeline, calls } = await turn.unfinishedCalls();
  // Calls that wait side by side can be answered in any order. A user who is there is asked about one at a time.
  const overlap = turn.waitsOnPurpose ? pipeline.overlap : () => 1;
  const input = { pipeline: { ...pipeline, overlap }, calls: calls.map((call) => ({ call })) };

  const { error } = await toPromise(createActor(callScheduler, { input }).start());
  if (error) throw error;
}
