/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_OBSERVE_H
#define KWS_OBSERVE_H

void kws_debugfs_init(void);
void kws_debugfs_exit(void);

/* Before the first pool is made, and after the last is gone. */
int kws_sysfs_init(void);
void kws_sysfs_exit(void);

#endif /* KWS_OBSERVE_H */
