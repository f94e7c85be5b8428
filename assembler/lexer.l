%option reentrant bison-bridge bison-locations prefix="yeti_" extra-type="YetiParser *"
%option noyywrap nounput noinput nodefault never-interactive 8bit full warn

%{
#include "assembler/grammar.tab.h"
#include "lib/base/source.h"

#define YYSTYPE YETI_STYPE
#define YYLTYPE YETI_LTYPE
#define YY_USER_ACTION                                                                             \
    *yylloc = (Span){yyextra->source, yyextra->offset, yyextra->offset + yyleng};                  \
    yyextra->offset += yyleng;                                                                     \
    yyextra->current = *yylloc;
%}

%%

[ \t\n\f]+                      ;
"//@".*                         scan_annotation(yyextra);
"//".*                          ;
"/*"([^*]|"*"+[^*/])*"*"+"/"    ;
"/*"([^*]|"*"+[^*/])*"*"*       return scan_error(yyextra, "this comment is never closed");

"--"[ \t]*"SP"                  return scan_stack_operand(yyextra, OPERAND_PUSH, &yylval->node);
"SP"[ \t]*"++"                  return scan_stack_operand(yyextra, OPERAND_POP, &yylval->node);
[A-Za-z_][A-Za-z0-9_]*          return scan_word(yyextra, yytext, &yylval->node);

0[xX]([0-9A-Za-z_.]|[pP][-+])*  |
\.?[0-9]([0-9A-WYZa-wyz_.]|[eE][-+])* return scan_number(yyextra, yytext, &yylval->node);

\"([^"\\\n]|\\.)*\"             |
'([^'\\\n]|\\.)*'               |
`([^`\\\n]|\\.)*`               return scan_quoted(yyextra, yytext, &yylval->node);
\"([^"\\\n]|\\.)*               |
'([^'\\\n]|\\.)*                |
`([^`\\\n]|\\.)*                return scan_error(yyextra, "this quote is not closed on its line");

"<<"                            return TOKEN_SHIFT_LEFT;
">>"                            return TOKEN_SHIFT_RIGHT;
"<="                            return TOKEN_LESS_EQUAL;
">="                            return TOKEN_GREATER_EQUAL;
"=="                            return TOKEN_EQUAL;
"!="                            return TOKEN_NOT_EQUAL;
"&&"                            return TOKEN_LOGICAL_AND;
"||"                            return TOKEN_LOGICAL_OR;
[-+*/%&|^~!<>?:;,.=(){}\[\]]    return yytext[0];

.[\x80-\xbf]*                   {
                                    report_stray_character(yyextra->diagnostics, *yylloc);
                                    return TOKEN_YETI_error;
                                }
<<EOF>>                         {
                                    *yylloc = (Span){yyextra->source, yyextra->offset, yyextra->offset};
                                    yyextra->current = *yylloc;
                                    return TOKEN_YYEOF;
                                }
