import type { Readable, Writable } from 'node:stream';
import type { Rights, Widening } from '../events/rights.js';
import type { Service } from '../kernel/plugin.js';
import type { HostGate } from './network.js';

/** A file system and a way to run commands on it. Paths are absolute or relative to the workspace. */
export interface World {
  /** The workspace. */
  readonly cwd: string;
  /** The operating system, such as `linux` or `darwin`. */
  readonly platform: string;
  /** Fails, with the remedy, if nothing can run here. Verbatim awaits it before it uses anything else. */
  ready(): Promise<void>;
  /** Returns the path of a ripgrep program that commands can run. */
  ripgrep(): Promise<string>;
  /** Makes a path absolute. */
  resolve(path: string): string;
  /** Returns where a path leads through symbolic links, even if no file is there yet. */
  realpath(path: string): Promise<string>;
  exists(path: string): Promise<boolean>;
  /** Returns the sorted names in a folder. The list is empty if the folder does not exist. */
  list(path: string): Promise<string[]>;
  /** Reads a regular file in chunks. The error's `code` is `ENOENT` for a missing file, and `EISDIR` for a folder. */
  read(path: string): AsyncIterable<Buffer>;
  /** Replaces a file atomically, keeping its mode and the links to it, or creates the file and its folders. */
  write(path: string, bytes: Uint8Array): Promise<void>;
  /** Runs a command, and resolves soon after its shell exits. A timeout or a cancel ends its whole process group. */
  exec(execution: Execution): Promise<Exit>;
  /** Starts a program in the workspace, with `env` on top of the world's environment. */
  spawn(command: string, args: string[], env: Record<string, string>): Program;
  /**
   * Makes these ports, and no others, answer on this machine's loopback under the same numbers.
   * If one cannot, this fails with the cause and changes nothing. A world without this method cannot publish.
   */
  publish?(ports: number[]): Promise<void>;
  /** Ends whatever commands have left running. */
  close(): Promise<void>;
}

/** A command for a world to run. */
export interface Execution {
  /** Bash source. It starts in the workspace, with a fresh state and no input. */
  command: string;
  timeoutMs: number;
  signal: AbortSignal;
  /** Receives standard output and standard error, interleaved as they were written. */
  onOutput(chunk: Buffer): void;
  /** Decides on this command's connections in place of the world's gate, so that the log says which call made them. */
  gate?: HostGate;
  /**
   * The command is Verbatim's own, and needs no network. It runs in the sandbox as that stands: it waits neither for
   * the proxy nor for new files to be protected.
   */
  isHousekeeping?: boolean;
  /** The user has typed the command, so what it changes is not the agent's doing. A world runs it like any other. */
  isByUser?: boolean;
}

/** How a command ended. */
export type Exit = CommandExited | CommandStopped;

/** The command ended by itself. */
export interface CommandExited {
  ended: 'exit';
  code: number;
}

/** The world ended the command, because its time ran out or its signal aborted. */
export interface CommandStopped {
  ended: 'timeout' | 'cancel';
}

/** A running program, with its streams. */
export interface Program {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves to the exit code, or the signal that ended the program. It rejects if the program cannot be started. */
  exited: Promise<number | string>;
  /** Ends the program and all its descendants. */
  end(): Promise<void>;
}

/** What a world is opened with: where it is, and what its commands may do. */
export interface WorldPlace {
  cwd: string;
  /** This machine's environment, already free of credentials. */
  env: Record<string, string>;
  /** Variables that commands get on any machine. */
  passed: Record<string, string>;
  /** The provider must hold commands to `rights.sandbox`, or else fail in `ready`. */
  rights: Rights;
  /** What the user has approved beyond those rights, for the one command that this world is opened for. */
  widening?: Widening;
  /** Lists the files that Verbatim would load as config or code, which no command may change. */
  guarded?(): string[];
  /** Tells the user of a rule that the world cannot enforce in full. */
  warn?(text: string): void;
  /** Decides on each connection that leaves a sandbox with no network. Without a gate, none may. */
  gate?: HostGate;
  /** Identifies the tree of sessions. Its worlds share their loopback and temporary folder, or their connection. */
  tree: string;
}

/** Opens the worlds that sessions work in. */
export interface Worlds {
  open(place: WorldPlace): World;
}

/** The service that a plugin provides to decide where tools read, write and run. */
export const worlds: Service<Worlds> = { service: 'world' };
