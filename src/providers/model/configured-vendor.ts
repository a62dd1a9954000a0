import type { Environment } from '../../platform/files/home.js';
import type { VendorRow } from './config.js';
import type { Vendor } from './vendor.js';

/** A vendor with the user's changes. */
export interface ConfiguredVendor extends Vendor {
  /** The variable that would hold the key if the config had not named another. */
  usualKeyVariable: string;
  /** The config's entry for the vendor, if it has one. */
  row: VendorRow | undefined;
}

/** Applies the config's entry to the built-in vendor of that name. Either may be absent. */
export function configureVendor(
  name: string,
  builtIn: Vendor | undefined,
  row: VendorRow | undefined,
  env: Environment,
): ConfiguredVendor {
  const vendor = startingPoint(name, builtIn, row, env);
  const address = row?.baseUrl ?? row?.endpoint;
  return {
    ...vendor,
    protocol: row?.protocol ?? vendor.protocol,
    baseUrl: address ?? vendor.baseUrl,
    baseUrlVariable: address ? undefined : vendor.baseUrlVariable,
    keyVariable: row?.keyVariable ?? vendor.keyVariable,
    usualKeyVariable: vendor.keyVariable,
    row,
  };
}

/**
 * A config may use a second choice's name for a server of the user's own. That entry must keep working, so it takes
 * nothing from the built-in row that could be wrong for such a server.
 */
function startingPoint(name: string, builtIn: Vendor | undefined, row: VendorRow | undefined, env: Environment) {
  const usersOwn = newVendor(name);
  if (!builtIn) return usersOwn;
  if (!builtIn.isSecondChoice || !row?.baseUrl) return builtIn;

  const hasOtherProtocol = row.protocol !== undefined && row.protocol !== builtIn.protocol;
  if (builtIn.cloud || hasOtherProtocol) return usersOwn;

  // The vendor's own variable, such as DASHSCOPE_API_KEY, serves only at another of the vendor's addresses.
  const isAtVendor = domainOf(row.baseUrl) === domainOf(builtIn.baseUrl);
  return isAtVendor && !env[usersOwn.keyVariable] ? builtIn : { ...builtIn, keyVariable: usersOwn.keyVariable };
}

/** The last two parts of an address's host, such as `aliyuncs.com`. */
function domainOf(address: string | undefined): string | undefined {
  return address && new URL(address).hostname.split('.').slice(-2).join('.');
}

/** Returns the defaults for a vendor that only the config knows. */
function newVendor(name: string): Vendor {
  const prefix = name.toUpperCase().replace(/\W/g, '_');
  return { protocol: 'chat', keyVariable: `${prefix}_API_KEY` };
}
