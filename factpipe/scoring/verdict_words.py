"""The ways to say each verdict, as regular expressions over lower-case text."""

from factpipe.schema.vocabulary import Label

_TRUE = (
    "true|correct|accurate|verdader[oa]|ciert[oa]|correct[oa]|verdadeir[oa]|verdade|verdad|corret[oa]"
    "|vraie?|correcte|exacte?|wahr|richtig|korrekt|ver[oa]|benar|doğru|prawda|правда|верно|صحيحة?|सच|सही|सत्य"
)
_FALSE = (
    "false|incorrect|inaccurate|untrue|wrong|refuted|refutes|fake|fals[oa]|incorrect[oa]|incorret[oa]"
    "|refutad[oa]|faux|fausse|incorrecte|inexacte?|réfutée?|falsch|unwahr|widerlegt|salah|yanlış|fałsz"
    "|ложь|неправда|неверно|خطأ|خاطئة?|كاذبة?|زائفة?|गलत|ग़लत|झूठ|असत्य"
)
_NOT = "not|no es|no|não é|não|pas|nicht|non è|non|tidak|не|غير|ليس"
_DEGREE = "(?:(?:mostly|completely|entirely|clearly|definitely|factually|indeed|totalmente|completamente) )?"
_POLITE = "(?:です|である|だ)?"

VERDICT_PATTERNS: dict[Label, str] = {
    "supported": (
        f"{_DEGREE}(?:{_TRUE}|supported|supports)"
        f"|(?:真実|事実|本当|正しい|正確|真){_POLITE}|(?:正确|属实|真实|真|对|正確|屬實|真實)的?|支持|사실|참"
    ),
    "refuted": (
        f"{_DEGREE}(?:{_FALSE})|(?:{_NOT}) (?:{_TRUE})|(?:सच|सही|सत्य) नहीं"
        f"|(?:虚偽|誤り|間違い|不正確|偽|嘘){_POLITE}|正しく(?:ない(?:です)?|ありません)"
        "|(?:真実|事実|本当|正確)では(?:ない(?:です)?|ありません)"
        "|(?:不是?(?:正确|属实|真实|真|对|实|正確|屬實|真實|實)|错误|錯誤|虚假|虛假|假|错)的?|谣言|反驳|거짓"
    ),
    "nei": (
        "nei|not enough (?:info|information|evidence)|insufficient (?:information|evidence)|unverifiable"
        "|unproven|(?:información|evidencia|informação|evidência) insuficiente|preuves insuffisantes"
        f"|nicht genug informationen|(?:証拠不十分|情報不足){_POLITE}|证据不足|證據不足|信息不足"
    ),
    "conflicting": "conflicting(?: evidence)?(?: ?/ ?cherry-?picking)?|cherry-?picking",
}

MARKER = (
    "verdict|answer|label|conclusion|rating|classification|veredicto|veredito|respuesta|resposta|conclusión"
    "|conclusão|réponse|urteil|antwort|fazit|判定|結論|回答|答え|结论|答案|判断"
)

# What stands between the start of a clause and the verdict in "the claim is false".
CLAIM_IS = (
    "(?:(?:the|this|that|your) (?:claim|statement|assertion)|this|that) (?:is(?: therefore| thus)?|was) "
    "|^it is "
    "|(?:the |my )?(?:final )?(?:answer|verdict) is "
    "|(?:la|esta) (?:afirmación|declaración) (?:es |(?=no es ))"
    "|(?:a|esta|essa) (?:afirmação|alegação|declaração) (?:é |(?=não é ))"
    "|(?:l'|cette )(?:affirmation|allégation) (?:est |n'est (?=pas ))"
    "|(?:die|diese) (?:behauptung|aussage) ist "
    "|(?:この|その|という|とする|上記の)?(?:主張|情報|記述)は、?"
    "|(?:该|这个|这一|此|這個|該)?(?:说法|声明|主张|陈述|說法)(?:是|为)?"
    "|(?:यह )?दावा |(?:هذا )?الادعاء "
)
