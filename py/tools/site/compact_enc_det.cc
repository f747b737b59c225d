// Calls compact_enc_det with the arguments that Chromium passes for a top-level page.

#include "compact_enc_det/compact_enc_det.h"

extern "C" __attribute__((export_name("detect"))) const char* detect(const char* data, int length, const char* url,
                                                                     const char* language_code) {
  Language language = UNKNOWN_LANGUAGE;
  if (*language_code) LanguageFromCode(language_code, &language);
  const bool ignores_7_bit_encodings = false;
  int bytes_consumed;
  bool is_reliable;
  Encoding encoding =
      CompactEncDet::DetectEncoding(data, length, url, nullptr, nullptr, UNKNOWN_ENCODING, language,
                                    CompactEncDet::WEB_CORPUS, ignores_7_bit_encodings, &bytes_consumed, &is_reliable);
  return encoding == UNKNOWN_ENCODING ? "" : MimeEncodingName(encoding);
}
