/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_DEV_H
#define KWS_DEV_H

int kws_dev_init(void);
void kws_dev_exit(void);

#endif /* KWS_DEV_H */
