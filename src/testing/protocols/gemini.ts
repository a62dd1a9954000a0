import * as z from 'zod';
import { parseObject } from '../../events/json.js';
import { type ContentPart, type Conversation, joinParts, type Message } from '../conversation.js';
import { outputSchema } from './output-schema.js';
import {
  Refusal,
  type Reply,
  type ServerProtocol,
  type StreamEvent,
  splitForStream,
  stopsForNoCall,
} from './protocol.js';
import { imageType, parseBody, temperature, toolName, toolParameters } from './schemas.js';

const PATH = /\/v1beta\/models\/([^/]+):streamGenerateContent\?alt=sse$/;

/** Gemini accepts this in place of a signature, for a call that another model made. */
const SKIP_SIGNATURE = 'skip_thought_signature_validator';

/** The server's side of Google's Gemini API. */
export const gemini: ServerProtocol = {
  path: PATH,
  parse(json, { url, sign }) {
    const body = parseBody(bodySchema, json);
    const model = decodeURIComponent(PATH.exec(url)?.[1] ?? '');
    if (body.tools && body.generationConfig?.responseMimeType && /gemini-[12]\b/.test(model)) {
      throw new Error('schema: this model cannot both call tools and answer in JSON');
    }
    const signature = sign(model);
    for (const { parts } of body.contents) checkSignatures(parts, signature);
    return { request: toConversation(body, model), stream: (reply) => stream(reply, signature) };
  },
  errorBody: (message) => ({ error: { code: 400, message, status: 'INVALID_ARGUMENT' } }),
  overflowMessage: (tokens, window) =>
    `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
};

const bodySchema = z.lazy(() => {
  const anyObject = z.record(z.string(), z.unknown());
  const part = z
    .strictObject({
      text: z.string(),
      thought: z.literal(true),
      thoughtSignature: z.string(),
      inlineData: z.strictObject({ mimeType: imageType, data: z.string() }),
      functionCall: z.strictObject({ id: z.string(), name: toolName, args: anyObject }),
      functionResponse: z.strictObject({ id: z.string(), name: toolName, response: z.record(z.string(), z.string()) }),
    })
    .partial()
    .refine(({ text, thoughtSignature }) => text !== '' || thoughtSignature, 'a part is empty');
  const declaration = z.strictObject({ name: toolName, description: z.string(), parametersJsonSchema: toolParameters });

  return z.strictObject({
    generationConfig: z
      .strictObject({
        maxOutputTokens: z.int().positive().optional(),
        temperature: temperature.optional(),
        thinkingConfig: anyObject.optional(),
        responseMimeType: z.literal('application/json').optional(),
        responseJsonSchema: outputSchema.optional(),
      })
      .refine((config) => !config.responseJsonSchema || config.responseMimeType, 'a schema needs its media type')
      .optional(),
    tools: z.tuple([z.strictObject({ functionDeclarations: z.array(declaration).min(1) })]).optional(),
    systemInstruction: z.strictObject({ parts: z.tuple([z.strictObject({ text: z.string() })]) }).optional(),
    contents: z.array(z.strictObject({ role: z.enum(['user', 'model']), parts: z.array(part).min(1) })),
  });
});

type Body = z.infer<typeof bodySchema>;
type Content = Body['contents'][number];
type Part = Content['parts'][number];

/** The first call of a reply has to be signed, and every signature has to be one that this model gave. */
function checkSignatures(parts: Part[], expected: string): void {
  const firstCall = parts.find(({ functionCall }) => functionCall);
  if (firstCall && !firstCall.thoughtSignature) {
    throw new Error('reasoning: a function call is missing its thought_signature');
  }

  for (const { thoughtSignature } of parts) {
    const isValid = !thoughtSignature || thoughtSignature === expected || thoughtSignature === SKIP_SIGNATURE;
    if (!isValid) throw new Refusal('Corrupted thought signature.');
  }
}

function toConversation({ generationConfig, tools, systemInstruction, contents }: Body, model: string): Conversation {
  const system = (systemInstruction?.parts ?? []).map(({ text }): Message => ({ role: 'system', content: text }));
  return {
    model,
    max_tokens: generationConfig?.maxOutputTokens,
    tools: tools?.[0].functionDeclarations.map(({ name, description, parametersJsonSchema }) => ({
      function: { name, description, parameters: parametersJsonSchema },
    })),
    messages: [...system, ...contents.flatMap(toMessages)],
  };
}

function toMessages({ role, parts }: Content): Message[] {
  return role === 'model' ? [assistantMessage(parts)] : userMessages(parts);
}

function assistantMessage(parts: Part[]): Message {
  const calls = parts
    .map(({ functionCall }) => functionCall)
    .filter((call) => call !== undefined)
    .map(({ id, name, args }) => ({ id, function: { name, arguments: JSON.stringify(args) } }));
  return {
    role: 'assistant',
    ...joinParts(parts.map(visibleContent)),
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

/** A turn of the user holds either what the user says or the results of calls, but never both. */
function userMessages(parts: Part[]): Message[] {
  const results = parts.map(({ functionResponse }) => functionResponse).filter((result) => result !== undefined);
  if (results.length === 0) return [{ role: 'user', ...joinParts(parts.map(visibleContent)) }];
  if (results.length < parts.length) throw new Error('pairing: results share a turn with other parts');

  return results.map(({ id, response }) => ({
    role: 'tool',
    tool_call_id: id,
    content: Object.values(response).join(''),
  }));
}

function visibleContent({ text = '', thought, inlineData }: Part): ContentPart {
  if (inlineData) return { image: inlineData.data };
  return thought ? '' : text;
}

function* stream(reply: Reply, signature: string): Generator<StreamEvent> {
  const { reasoning, text } = reply;
  if (reasoning) {
    for (const piece of splitForStream(reasoning)) yield chunk([{ text: piece, thought: true }]);
  }
  if (text) {
    for (const piece of splitForStream(text)) yield chunk([{ text: piece }]);
  }

  yield { ...chunk(finalParts(reply, signature), finishReasonOf(reply)), usageMetadata: usageMetadata(reply) };
}

function finishReasonOf(reply: Reply): string {
  const { finish } = reply;
  if (stopsForNoCall(reply)) return 'MALFORMED_FUNCTION_CALL';
  if (finish === 'length') return 'MAX_TOKENS';
  return finish === undefined || finish === 'calls' ? 'STOP' : finish;
}

/** The signature goes on the first call, or else on an empty part. Gemini can send arguments only as an object. */
function finalParts({ calls }: Reply, thoughtSignature: string): object[] {
  const callParts = calls.map((call) => ({
    functionCall: { id: call.id || undefined, name: call.name, args: parseObject(call.arguments) },
  }));
  const [first = { text: '' }, ...others] = callParts;
  return [{ ...first, thoughtSignature }, ...others];
}

function usageMetadata({ usage }: Reply): object {
  const thoughtsTokenCount = Math.min(usage.output, usage.reasoning);
  return {
    promptTokenCount: usage.input,
    cachedContentTokenCount: usage.cached,
    candidatesTokenCount: usage.output - thoughtsTokenCount,
    thoughtsTokenCount,
  };
}

function chunk(parts: object[], finishReason?: string): object {
  return { candidates: [{ content: { role: 'model', parts }, finishReason }] };
}
