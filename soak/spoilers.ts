const withFirstCall = (reply, spoil) => ({ ...reply, calls: [spoil(reply.calls[0]), ...reply.calls.slice(1)] });
const withIds = (reply, id) => ({ ...reply, calls: reply.calls.map((call) => ({ ...call, id })) });
const rewritten = (rewrite) => (call) => ({ ...call, arguments: rewrite(JSON.stringify(call.arguments)) });

/**
 * The ways in which a reply with calls goes bad. With `mustNotRun`, the reply's first call is beyond repair. A stream
 * may break after its last call, so there the audit asks only that whatever runs is in the log.
 */
export const SPOILERS = {
  'cut-off arguments': {
    mustNotRun: true,
    spoil: ({ calls: [first], ...reply }) => ({
      ...reply,
      calls: [rewritten((json) => json.slice(0, -2))(first)],
      finish: 'length',
    }),
  },
  'broken arguments': {
    mustNotRun: true,
    spoil: (reply) =>
      withFirstCall(
        reply,
        rewritten((json) => json.replace('":', '" =>')),
      ),
  },
  'arguments of the wrong shape': {
    mustNotRun: true,
    spoil: (reply) => withFirstCall(reply, (call) => ({ ...call, arguments: { input: call.arguments } })),
  },
  'unknown tool': {
    mustNotRun: true,
    spoil: (reply) => withFirstCall(reply, (call) => ({ ...call, name: 'no.such tool' })),
  },
  'real calls as text': { mustNotRun: true, spoil: (reply) => ({ ...reply, callsAsText: true }) },
  'duplicate call ids': { spoil: (reply) => withIds(reply, 'call_0') },
  'missing call ids': { spoil: (reply) => withIds(reply, '') },
  'stream that ends early': { spoil: (reply, after) => ({ ...reply, breaks: { after, how: 'end' } }) },
  'stream that is reset': { spoil: (reply, after) => ({ ...reply, breaks: { after, how: 'reset' } }) },
};
