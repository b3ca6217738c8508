/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_API_WORK_H
#define KWS_API_WORK_H

void kws_work_setup(void);

#endif /* KWS_API_WORK_H */
