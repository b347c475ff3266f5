// The probe can be sent to a document more than once, by one client or by several. The first copy stays.

if (globalThis.probe) exitBundle();
