export * as z from 'zod';
export { type McpManager, manageMcpServers } from './config/servers/manager.js';
export * from './runtime/api.js';
